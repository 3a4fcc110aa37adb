# Changes whenever a file, or any in a folder, is written or replaced.
stamp_of() { find -H "$1" ! -type d -printf '%s %T@ %i %P\0' | LC_ALL=C sort -z | cksum; }
