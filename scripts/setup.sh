# shellcheck shell=bash
# Sourced by the other scripts: finds or installs the toolchain, and builds with it. It writes only to
# standard error, and leaves standard input and the working folder alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

debian_packages=(
  g++ cmake ninja-build pkg-config antlr4 libantlr4-runtime-dev libcli11-dev libeigen3-dev libfast-float-dev
  libfmt-dev libedit-dev libnlopt-dev nlohmann-json3-dev libopenblas-dev libpugixml-dev libtbb-dev
  libdsdp-dev coinor-libclp-dev zlib1g-dev graphviz libopenmpi-dev libbenchmark-dev doctest-dev librapidcheck-dev
  python3
)

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

conda_tool() {
  local tool
  for tool in micromamba mamba conda; do
    type -P "$tool" && return
  done
}

# conda_environment FILE prints the folder of the environment that FILE describes, making it if need be.
conda_environment() {
  local tool folder
  tool=$(conda_tool) || fail "This needs micromamba, mamba or conda on the PATH."
  folder=${XDG_CACHE_HOME:-$HOME/.cache}/qpn/env-$(sha256sum <"$1" | cut -c1-12)
  mkdir -p "${folder%/*}"
  {
    flock 9
    if [[ ! -e $folder/.complete ]]; then
      echo "Installing ${1#"$root"/} in $folder" >&2
      rm -rf "$folder"
      CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$tool" env create --quiet --prefix "$folder" --file "$1" \
        >&2 </dev/null || fail "$tool could not install $1. On Debian 12, QPN_ROUTE=debian does without it."
      touch "$folder/.complete"
    fi
  } 9>"$folder.lock"
  echo "$folder"
}

# Installs those of the given Debian packages that are missing.
debian_install() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  {
    "${as_root[@]}" apt-get update -qq &&
      "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
  } >&2 </dev/null || fail "As root, run:" "  apt-get install ${missing[*]}" \
    "Or put micromamba, mamba or conda on the PATH, which needs no root."
}

default_route() {
  if conda_tool >/dev/null; then
    echo conda
  elif grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    echo debian
  fi
}

# Puts the toolchain of QPN_ROUTE, or else of the first route that this machine has, in the environment. On Debian,
# QPN_CLANG=ON takes Clang for g++.
use_toolchain() {
  case ${QPN_ROUTE:-$(default_route)} in
    conda)
      toolchain=$(conda_environment "$root/environment.yml") || exit
      # Without the prefix, CMake would mix these headers and libraries with the system's.
      export CMAKE_PREFIX_PATH=$toolchain
      ;;
    debian)
      debian_install "${debian_packages[@]}"
      toolchain=/usr
      unset CMAKE_PREFIX_PATH
      ;;
    "")
      fail "To build qpnc, put micromamba, mamba or conda on the PATH and run this again; no root is needed." \
        "micromamba is a single file: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" \
        "Or install your system's equivalents of these Debian 12 packages:" \
        "  ${debian_packages[*]}" \
        "and run: cmake --preset release && cmake --build --preset release"
      ;;
    *) fail "QPN_ROUTE is '$QPN_ROUTE', and must be 'conda' or 'debian'." ;;
  esac
  export PATH=$toolchain/bin:$PATH CXX=$toolchain/bin/g++
  if [[ ${QPN_CLANG:-OFF} == ON ]]; then
    [[ $toolchain == /usr ]] || fail "QPN_CLANG=ON needs QPN_ROUTE=debian."
    debian_install clang libclang-rt-14-dev lld
    # The system's linker takes five times as long over each sanitized program.
    export CXX=/usr/bin/clang++ LDFLAGS=-fuse-ld=lld
  fi
}

# configure PRESET prepares build/PRESET. It starts afresh if the toolchain or QPN_WERROR has changed.
configure() {
  local stamp=$root/build/$1/toolchain.txt wanted="$root $CXX ${QPN_WERROR:-OFF}"
  [[ $(cat "$stamp" 2>/dev/null) != "$wanted" ]] || return 0
  cmake -S "$root" --preset "$1" --fresh "-DQPN_WERROR=${QPN_WERROR:-OFF}" >&2 </dev/null || exit
  echo "$wanted" >"$stamp"
}

# build PRESET [TARGET]
build() {
  configure "$1"
  cmake --build "$root/build/$1" --target "${2:-all}" >&2 </dev/null
}

# new_venv PYTHON FOLDER [OPTION...] makes a virtual environment. Debian keeps the means to in a package of its own.
new_venv() {
  "$1" -c 'import ensurepip' 2>/dev/null || debian_install python3-venv
  "$1" -m venv --clear "${@:3}" "$2" >&2
}

# build_wheel PYTHON FOLDER
build_wheel() {
  new_venv "$1" "$root/build/wheel-venv"
  "$root/build/wheel-venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$2" "$root" >&2 </dev/null
}

# Prints the folder of a virtual environment with the libraries that the Python package is tested and timed beside.
python_environment() {
  local python=python3 folder wanted=$root/python/tests/requirements.txt
  if conda_tool >/dev/null; then python=$(conda_environment "$root/python/tests/torch.yml")/bin/python || exit; fi
  folder=${XDG_CACHE_HOME:-$HOME/.cache}/qpn/venv-$({ echo "$python" && cat "$wanted"; } | sha256sum | cut -c1-12)
  if [[ ! -e $folder/.complete ]]; then
    echo "Installing ${wanted#"$root"/} in $folder" >&2
    new_venv "$python" "$folder" --system-site-packages
    "$folder/bin/pip" install --quiet --no-compile --requirement "$wanted" >&2 </dev/null || exit
    touch "$folder/.complete"
  fi
  echo "$folder"
}
