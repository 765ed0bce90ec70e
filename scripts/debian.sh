# Sourced by the scripts that take packages from this machine's Debian mirror.

# Installs those of the packages that are missing.
install_packages() {
  [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]] || return 0
  as_root apt-get update -qq
  as_root apt-get install -qq --yes --no-install-recommends "$@"
}

as_root() {
  if ((EUID == 0)); then DEBIAN_FRONTEND=noninteractive "$@"; else sudo env DEBIAN_FRONTEND=noninteractive "$@"; fi
}

# private_apt FOLDER deb|deb-src ARCHITECTURE ARGUMENT...
# apt-get with its lists and downloads in FOLDER, so that it needs no rights and leaves the system as it is.
private_apt() {
  local folder=$1 kind=$2 architecture=$3
  shift 3
  mkdir -p "$folder"/{lists,archives}/partial
  touch "$folder/status"
  apt-get indextargets --format "$kind \$(REPO_URI) \$(RELEASE) main" "Origin: Debian" | sort -u > "$folder/sources.list"
  local apt=(
    apt-get -qq -o "Dir::State=$folder" -o "Dir::State::status=$folder/status" -o "Dir::Cache=$folder"
    -o "Dir::Etc::sourcelist=$folder/sources.list" -o Dir::Etc::sourceparts=- -o APT::Sandbox::User=root
    -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
  )
  "${apt[@]}" update
  "${apt[@]}" "$@"
}
