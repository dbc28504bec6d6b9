# Cross builds for aarch64, for the scripts that source this after common.sh.
# shellcheck shell=bash disable=SC2154

# binutils-dev cannot be installed for two architectures, so the arm64 packages are unpacked into a root of their own.
sysroot=${JITSTACK_RUNTIMES:-$HOME/.cache/jitstack/runtimes}/aarch64
arm64_packages=(libc6-dev binutils-dev libdw-dev libelf-dev libjson-c-dev libzstd-dev zlib1g-dev libcmocka-dev
	libcurl4-openssl-dev default-jre-headless nodejs ruby python3 libpython3-dev busybox-static)

make_sysroot() {
	local file
	echo "Unpacking Debian's arm64 packages into $sysroot" >&2
	rm -rf "$sysroot" "$sysroot-machine"
	download_packages "$sysroot/apt" arm64 "${arm64_packages[@]}"
	# Packages may put a file in either place.
	mkdir -p "$sysroot/usr/lib"
	ln -s usr/lib "$sysroot/lib"
	for file in "$sysroot"/apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink -C "$sysroot"
	done
	rm -rf "$sysroot/apt"
	# An absolute link would lead to this machine's own files, and one to the sysroot nowhere in the emulated machine.
	find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -rd '' file; do
		ln -sfnr "$sysroot$(readlink "$file")" "$file"
	done
	echo "${arm64_packages[*]}" >"$sysroot/.complete"
}

# build_for_aarch64 FOLDER [CONFIGURE-OPTION]...
build_for_aarch64() {
	install_packages "${build_packages[@]}" gcc-aarch64-linux-gnu libc6-dev-arm64-cross
	[[ -e $sysroot/.complete && $(<"$sysroot/.complete") == "${arm64_packages[*]}" ]] || make_sysroot
	# The cross compiler would look in a libc of its own first, whose headers may differ from the sysroot's.
	local compiler=(aarch64-linux-gnu-gcc --sysroot="$sysroot" -B"$sysroot/usr/lib/aarch64-linux-gnu"
		-isystem "$sysroot/usr/include/aarch64-linux-gnu" -isystem "$sysroot/usr/include")
	build "$@" --host=aarch64-linux-gnu FILECMD=file CC="${compiler[*]}" \
		PKG_CONFIG="env PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig pkg-config"
}

# Debian's arm64 kernel, the modules for its disks, and the sysroot as a disk.
make_machine() {
	local machine=$sysroot-machine
	[[ ! -e $machine/root.ext4 ]] || return 0
	rm -rf "$machine"
	download_packages "$machine/apt" arm64 linux-image-cloud-arm64
	dpkg-deb -x "$machine"/apt/archives/linux-image-[0-9]*.deb "$machine/apt/kernel"
	mv "$machine"/apt/kernel/boot/vmlinuz-* "$machine/vmlinuz"
	find "$machine/apt/kernel" -name 'virtio*.ko' -exec mv -t "$machine" {} +
	rm -rf "$machine/apt"
	mkdir -p "$sysroot"/{dev,proc,sys,tmp}
	mke2fs -q -t ext4 -d "$sysroot" "$machine/new.ext4" 1G
	mv "$machine/new.ext4" "$machine/root.ext4"
}
