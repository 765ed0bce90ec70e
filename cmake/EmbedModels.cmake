# Script mode: writes OUTPUT, the definition of builtin_model_files(), from the model files in FOLDER.
file(GLOB paths "${FOLDER}/*.safetensors")
set(arrays "")
set(entries "")
foreach(path IN LISTS paths)
  get_filename_component(name "${path}" NAME_WE)
  file(READ "${path}" hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char model_${name}[] = {${bytes}};\n")
  string(APPEND entries "{\"${name}\", std::as_bytes(std::span(model_${name}))},")
endforeach()
file(WRITE "${OUTPUT}" "#include \"core/builtin_models.h\"\n${arrays}"
     "std::vector<mendfield::BuiltinModelFile> mendfield::builtin_model_files() { return {${entries}}; }\n")
