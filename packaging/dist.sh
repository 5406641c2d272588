#!/bin/sh
# dist.sh BUILDS: builds static binaries, and writes the packages to BUILDS/dist.
# BUILDS is cargo's target folder. Runs in the root of the checkout, on Debian or a derivative.
set -eu
umask 022
command -v dpkg-deb > /dev/null || { echo "make dist needs Debian or a derivative" >&2; exit 2; }

target=$($CARGO -vV | sed -n 's/^host: //p')
version=$($CARGO pkgid | sed 's/.*[#@]//')
name=accelutils-$version-${target%%-*}-linux
glibc=$(dpkg-query --show --showformat '${source:Version}' "libc6-dev:$(dpkg --print-architecture)")

# Naming the target keeps the flag from build scripts and macros, which cannot be static.
RUSTFLAGS='-C target-feature=+crt-static' $CARGO build --release --locked --target "$target"
$CARGO package --locked --allow-dirty --no-verify

# Set after the build, or each commit would compile the C dependencies again.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export SOURCE_DATE_EPOCH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/$name
BIN=$1/$target/release DESTDIR='' PREFIX=$tree sh packaging/install.sh install
strip --remove-section=.comment "$tree"/bin/*
if readelf --dynamic "$tree"/bin/* | grep NEEDED; then
    echo "the binaries are not static; is CARGO_ENCODED_RUSTFLAGS set?" >&2
    exit 1
fi

notices=$tree/share/doc/accelutils/third-party
mkdir "$notices"
$PYTHON packaging/notices.py "$target" > "$notices/crates.txt"
cp "$(rustc --print sysroot)/share/doc/rust/COPYRIGHT-library.html" "$notices/rust-std.html"
{
    echo "The binaries contain the GNU C Library, which is under the GNU Lesser General Public License."
    echo "Its source is the package glibc $glibc of $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release)."
    echo "To link them with another version of it, build accelutils-$version.crate, their source."
    echo
    cat /usr/share/doc/libc6/copyright /usr/share/common-licenses/LGPL-2.1
} > "$notices/glibc.txt"

mkdir "$work/dist"
cp "$1/package/accelutils-$version.crate" "$work/dist"
tar -C "$work" --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner \
    -czf "$work/dist/$name.tar.gz" "$name"
sh packaging/deb.sh "$tree" "$version" "$glibc" "$work/dist"
(cd "$work/dist" && sha256sum accelutils* > SHA256SUMS)
rm -rf "$1/dist"
mv "$work/dist" "$1/dist"
ls -l "$1/dist"
