# Shared by the scripts in this folder, which source it.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(build-essential autoconf automake libtool pkg-config binutils-dev libdw-dev libelf-dev libjson-c-dev
	libzstd-dev zlib1g-dev default-jdk-headless libcmocka-dev)
lint_packages=(clang-format clang-tidy shellcheck flake8 mypy)
test_packages=(python3-pytest python3-pytest-xdist linux-perf libdevel-nytprof-perl openjdk-17-source time
	ruby ruby-dev ruby-actionview ruby-tilt puma iproute2 procps gdb lldb zsh groff-base musl-tools libtomcat10-java jruby libc6-i386)
# Another source's Node brings its own headers, and conflicts with Debian's.
[[ -e /usr/include/node/node_api.h ]] || test_packages+=(nodejs libnode-dev)
command -v npm >/dev/null || test_packages+=(npm)

# Installs those of the Debian packages that are missing, and says which.
install_packages() {
	local package missing=() as_root=()
	if ! command -v apt-get >/dev/null; then
		echo "This is not Debian, so nothing is installed. Needed are the equivalents of: $*" >&2
		return
	fi
	for package in "$@"; do
		[[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing the missing Debian packages: ${missing[*]}" >&2
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# build FOLDER [CONFIGURE-OPTION]...
build() {
	local folder=$root/$1
	shift
	[[ -x $root/configure ]] || (cd "$root" && autoreconf --install)
	if [[ -e $root/config.status ]]; then
		echo "Running make distclean, since autoconf cannot build beside a tree that is configured in place." >&2
		make -s -C "$root" distclean >/dev/null
	fi
	mkdir -p "$folder"
	(cd "$folder" && "$root/configure" --quiet "$@")
	make -s -C "$folder" -j "$(nproc)"
}

build_with_sanitizers() {
	# Unoptimised code keeps every access for the sanitizers to see, and is the quickest to compile.
	build build-sanitized CFLAGS='-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all'
}
