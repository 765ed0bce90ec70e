mendfield_test(judge judge_test.cpp train_risk_test.cpp)
