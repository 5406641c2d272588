#!/bin/sh
# deb.sh TREE VERSION GLIBC_VERSION OUT: packs the tarball's tree, by Debian's rules, into the folder OUT.
set -eu
maintainer=${MAINTAINER:-$(git log -1 --format='%cn <%ce>')}
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
cp -R "$1" "$root/usr"
share=$root/usr/share
doc=$share/doc/accelutils

mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
{
    cat LICENSE-MIT
    echo
    echo "You may instead use accelutils under the Apache License 2.0, in /usr/share/common-licenses/Apache-2.0."
    echo "The notices of the libraries that are linked in are in third-party/, beside this file."
} > "$doc/copyright"
cat > "$doc/changelog" <<END
accelutils ($2) unstable; urgency=medium

  * Build of version $2.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END
gzip -9n "$doc/changelog" "$share"/man/man?/*

mkdir -p "$share/lintian/overrides" "$root/DEBIAN"
cat > "$share/lintian/overrides/accelutils" <<END
# The binaries are static on purpose, so that one package suits every release.
accelutils: shared-library-lacks-prerequisites
END
cat > "$root/DEBIAN/control" <<END
Package: accelutils
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Built-Using: glibc (= $3)
Section: devel
Priority: optional
Description: filters that turn accelerator logs and dumps into tables
 Eight commands read RCCL and NCCL logs, GPU topology dumps, MLIR text,
 ONNX Runtime kernel registrations and Poplar reports. They write tables
 for people, or TSV, CSV and JSON for pipes. See accelutils(7).
END
(cd "$root" && find usr -type f | LC_ALL=C sort | xargs md5sum > DEBIAN/md5sums)
# xz, since the dpkg of older releases cannot read zstd.
dpkg-deb --root-owner-group -Zxz --build "$root" "$4"
