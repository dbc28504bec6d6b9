# Shared by the scripts in this folder, which source it.
# shellcheck shell=bash disable=SC2034

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(build-essential autoconf automake libtool pkg-config binutils-dev libdw-dev libelf-dev libjson-c-dev
	libzstd-dev zlib1g-dev libcurl4-openssl-dev default-jdk-headless libcmocka-dev)
lint_packages=(clang-format clang-tidy shellcheck flake8 mypy)
sanitizer_packages=(clang libclang-rt-dev llvm)
test_packages=(python3-pytest python3-pytest-xdist linux-perf libdevel-nytprof-perl openjdk-17-source time
	ruby ruby-dev ruby-actionview ruby-tilt puma iproute2 procps gdb lldb zsh groff-base musl-tools libtomcat10-java jruby libc6-i386
	libh2-java ruby-railties ruby-actionpack ruby-activerecord ruby-sqlite3 protobuf-compiler openssl zstd python3-yaml systemd
	python3-dev gunicorn)
# Another source's Node brings its own headers, and conflicts with Debian's.
[[ -e /usr/include/node/node_api.h ]] || test_packages+=(nodejs libnode-dev)
command -v npm >/dev/null || test_packages+=(npm)

# Installs those of the Debian packages that are missing, and says which.
install_packages() {
	local package statuses missing=() as_root=()
	if ! command -v apt-get >/dev/null; then
		echo "This is not Debian, so nothing is installed. Needed are the equivalents of: $*" >&2
		return
	fi
	statuses=$'\n'$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
	for package in "$@"; do
		[[ $statuses == *$'\n'"$package installed"* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing the missing Debian packages: ${missing[*]}" >&2
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" apt-get update -qq
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# download_packages STATE ARCHITECTURE PACKAGE...: into STATE/archives, with all that they need. apt gets a state of its own, in
# which the machine has that architecture and nothing installed.
download_packages() {
	local state=$1
	mkdir -p "$state/lists/partial" "$state/archives/partial"
	touch "$state/status"
	cat >"$state/apt.conf" <<-END
		#clear APT::Architectures;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		APT { Architecture "$2"; Architectures { "$2"; }; Sandbox::User "$(id -un)"; };
		Dir { State "$state"; State::status "$state/status"; Cache "$state"; };
		Debug::NoLocking "true";
	END
	apt-get -qq -c "$state/apt.conf" update
	apt-get -qq -c "$state/apt.conf" install --download-only --no-install-recommends "${@:3}"
}

# configure FOLDER [OPTION]...
configure() {
	local folder=$root/$1
	shift
	[[ -x $root/configure ]] || (cd "$root" && autoreconf --install)
	if [[ -e $root/config.status ]]; then
		echo "Running make distclean, since autoconf cannot build beside a tree that is configured in place." >&2
		make -s -C "$root" distclean >/dev/null
	fi
	mkdir -p "$folder"
	(cd "$folder" && "$root/configure" --quiet "$@")
}

# make_in FOLDER [TARGET]...
make_in() {
	make -s -C "$root/$1" -j "$(nproc)" "${@:2}"
}

# build FOLDER [CONFIGURE-OPTION]...
build() {
	configure "$@"
	make_in "$1"
}

# configure_with_sanitizers FOLDER CFLAGS. Its tests/fuzz/fuzz gets libFuzzer.
configure_with_sanitizers() {
	local fuzzer
	install_packages "${sanitizer_packages[@]}"
	fuzzer=$(clang -print-runtime-dir)/libclang_rt.fuzzer_no_main-$(uname -m).a
	configure "$1" CC=clang CFLAGS="$2 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all" \
		FUZZER_LIBS="-Wl,--whole-archive,$fuzzer,--no-whole-archive -lstdc++"
}

# Builds only the unit tests and the fuzz targets, and runs the unit tests.
test_with_sanitizers() {
	# Unoptimised code keeps every access for the sanitizers to see, and is the quickest to compile.
	[[ -e $root/build-sanitized/Makefile ]] || configure_with_sanitizers build-sanitized '-O0 -gline-tables-only'
	make_in build-sanitized check-TESTS VERBOSE=1
}
