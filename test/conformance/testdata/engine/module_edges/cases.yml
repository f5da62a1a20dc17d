# Each case has a folder of its own, which @ stands for, and folders.sh says what is in it. `gives` is part of the
# result, `says` part of its msg, `lists` its files, and `leaves` how the folder then differs.
cases:
  - n: 0
    module: file
    args: {path: "@/link", src: b, state: link}
    gives: {dest: "@/link", src: "b", changed: true, diff: {before: {path: "@/link", src: "a"}, after: {path: "@/link", src: "b"}}, mode: "0777", state: "link", failed: false}
    leaves: "-link -> a;+link -> b"
  - n: 1
    module: file
    args: {path: "@/link", src: b}
    gives: {dest: "@/link", src: "b", changed: true, diff: {before: {path: "@/link", src: "a"}, after: {path: "@/link", src: "b"}}, mode: "0777", state: "link", failed: false}
    leaves: "-link -> a;+link -> b"
  - n: 2
    module: file
    args: {path: "@/link", src: a, state: link}
    gives: {dest: "@/link", src: "a", changed: false, mode: "0777", state: "link", failed: false}
  - n: 3
    module: file
    args: {path: "@/link", state: link}
    gives: {dest: "@/link", src: "a", changed: false, mode: "0777", state: "link", failed: false}
  - n: 4
    module: file
    args: {path: "@/link", state: link, follow: false}
    gives: {dest: "@/link", changed: false, mode: "0777", state: "link", failed: false}
  - n: 5
    module: file
    args: {path: "@/n", state: link}
    gives: {failed: true, changed: false}
    says: "src is required for creating new symlinks"
  - n: 6
    module: file
    args: {path: "@/n", src: none, state: link}
    gives: {path: "@/n", failed: true, changed: false}
    says: "src file does not exist"
  - n: 7
    module: file
    args: {path: "@/n", src: none, state: link, force: true}
    gives: {dest: "@/n", src: "none", changed: true, diff: {before: {path: "@/n", state: "absent"}, after: {path: "@/n", state: "link"}}, failed: false}
    leaves: "+n -> none"
  - n: 8
    module: file
    args: {path: "@/n", src: none, state: link, force: true, mode: "0600"}
    gives: {dest: "@/n", src: "none", changed: true, diff: {before: {path: "@/n", state: "absent"}, after: {path: "@/n", state: "link"}}, failed: false}
    leaves: "+n -> none"
  - n: 9
    module: file
    args: {path: "@/no/n", src: "@/a", state: link}
    gives: {path: "@/no/n", failed: true, changed: false}
    says: "Error while linking: [Errno 2] No such file or directory"
  - n: 10
    module: file
    args: {path: "@/b", src: a, state: link}
    gives: {path: "@/b", failed: true, state: "hard", changed: false}
    says: "refusing to convert from hard to symlink for @/b"
  - n: 11
    module: file
    args: {path: "@/a", src: b, state: link, force: true}
    gives: {dest: "@/a", src: "b", changed: true, diff: {before: {path: "@/a", state: "file"}, after: {path: "@/a", state: "link"}}, mode: "0777", state: "link", failed: false}
    leaves: "-a 644 x1;-a:1:one;-a:2:two;+a -> b"
  - n: 12
    module: file
    args: {path: "@/empty", src: "@/a", state: link}
    gives: {path: "@/empty", failed: true, state: "directory", changed: false}
    says: "refusing to convert from directory to symlink for @/empty"
  - n: 13
    module: file
    args: {path: "@/empty", src: "@/a", state: link, force: true}
    gives: {dest: "@/empty", src: "@/a", changed: true, diff: {before: {path: "@/empty", state: "directory"}, after: {path: "@/empty", state: "link"}}, mode: "0777", state: "link", failed: false}
    leaves: "-empty/ 755;+empty -> @/a"
  - n: 14
    module: file
    args: {path: "@/full", src: "@/a", state: link, force: true}
    gives: {path: "@/full", failed: true, state: "directory", changed: false}
    says: "the directory @/full is not empty, refusing to convert it"
  - n: 15
    module: file
    args: {path: "@/dirlink", src: "@/a", state: link}
    gives: {dest: "@/dirlink", src: "@/a", changed: true, diff: {before: {path: "@/dirlink", src: "full"}, after: {path: "@/dirlink", src: "@/a"}}, mode: "0777", state: "link", failed: false}
    leaves: "-dirlink -> full;+dirlink -> @/a"
  - n: 16
    module: file
    args: {path: "@/n", src: a, state: link, mode: "0600"}
    gives: {dest: "@/n", src: "a", changed: true, diff: {before: {path: "@/n", state: "absent", mode: "0644"}, after: {path: "@/n", state: "link", mode: "0600"}}, mode: "0777", state: "link", failed: false}
    leaves: "-a 644 x1;+a 600 x1;+n -> a"
  - n: 17
    module: file
    args: {path: "@/n", src: a, state: link}
    check: true
    gives: {dest: "@/n", src: "a", changed: true, diff: {before: {path: "@/n", state: "absent"}, after: {path: "@/n", state: "link"}}, failed: false}
  - n: 18
    module: file
    args: {path: "@/n", src: "@/a", state: hard}
    gives: {dest: "@/n", src: "@/a", changed: true, diff: {before: {path: "@/n", state: "absent"}, after: {path: "@/n", state: "hard"}}, mode: "0644", state: "hard", failed: false}
    leaves: "-a 644 x1;+a 644 x2;+n 644 x2;+n:1:one;+n:2:two"
  - n: 19
    module: file
    args: {path: "@/n", src: "@/none", state: hard}
    gives: {failed: true, changed: false}
    says: "src does not exist"
  - n: 20
    module: file
    args: {path: "@/n", state: hard}
    gives: {failed: true, changed: false}
    says: "src is required for creating new hardlinks"
  - n: 21
    module: file
    args: {path: "@/hard", src: "@/b", state: hard}
    gives: {dest: "@/hard", src: "@/b", changed: false, mode: "0644", state: "hard", failed: false}
  - n: 22
    module: file
    args: {path: "@/hard", src: "@/a", state: hard}
    gives: {failed: true, state: "hard", changed: false}
    says: "Cannot link, different hard link exists at destination"
  - n: 23
    module: file
    args: {path: "@/a", src: "@/b", state: hard}
    gives: {failed: true, state: "file", changed: false}
    says: "Cannot link, file exists at destination"
  - n: 24
    module: file
    args: {path: "@/a", src: "@/b", state: hard, force: true}
    gives: {dest: "@/a", src: "@/b", changed: true, diff: {before: {path: "@/a", state: "file"}, after: {path: "@/a", state: "hard"}}, mode: "0644", state: "hard", failed: false}
    leaves: "-a 644 x1;-a:1:one;-a:2:two;-b 644 x2;+a 644 x3;+a:1:b;+b 644 x3;-hard 644 x2;+hard 644 x3"
  - n: 25
    module: file
    args: {path: "@/link", src: "@/b", state: hard}
    gives: {dest: "@/link", src: "@/b", changed: true, diff: {before: {path: "@/link", state: "link", src: "a"}, after: {path: "@/link", state: "hard", src: "@/b"}}, mode: "0644", state: "hard", failed: false}
    leaves: "-b 644 x2;+b 644 x3;-hard 644 x2;+hard 644 x3;-link -> a;+link 644 x3;+link:1:b"
  - n: 26
    module: file
    args: {path: "@/empty", src: "@/a", state: hard}
    gives: {dest: "@/empty/a", src: "@/a", changed: true, diff: {before: {path: "@/empty/a", state: "absent"}, after: {path: "@/empty/a", state: "hard"}}, mode: "0644", state: "hard", failed: false}
    leaves: "-a 644 x1;+a 644 x2;+empty/a 644 x2;+empty/a:1:one;+empty/a:2:two"
  - n: 27
    module: file
    args: {path: "@/n", src: "@/full", state: hard}
    gives: {path: "@/n", failed: true, changed: false}
    says: "Error while linking: [Errno 1] Operation not permitted"
  - n: 28
    module: file
    args: {path: "@/hard", mode: "0600"}
    gives: {dest: "@/hard", src: null, changed: true, diff: {before: {path: "@/hard", mode: "0644"}, after: {path: "@/hard", mode: "0600"}}, mode: "0600", state: "hard", failed: false}
    leaves: "-b 644 x2;+b 600 x2;-hard 644 x2;+hard 600 x2"
  - n: 29
    module: file
    args: {path: "@/hard", state: file}
    gives: {path: "@/hard", changed: false, diff: {before: {path: "@/hard", state: "hard"}, after: {path: "@/hard", state: "file"}}, mode: "0644", state: "hard", failed: false}
  - n: 30
    module: file
    args: {path: "@/a", modification_time: "200102030405.06"}
    gives: {path: "@/a", changed: true, mode: "0644", state: "file", size: 8, failed: false}
  - n: 31
    module: file
    args: {path: "@/a", access_time: "2001", access_time_format: "%Y"}
    gives: {path: "@/a", changed: true, mode: "0644", state: "file", size: 8, failed: false}
  - n: 32
    module: file
    args: {path: "@/a", modification_time: nonsense}
    gives: {failed: true, changed: false}
    says: "Error while obtaining timestamp for time nonsense using format %Y%m%d%H%M.%S"
  - n: 33
    module: file
    args: {path: "@/a", state: touch, modification_time: preserve, access_time: preserve}
    gives: {dest: "@/a", changed: false, diff: {before: {path: "@/a", state: "file"}, after: {path: "@/a", state: "touch"}}, mode: "0644", state: "file", size: 8, failed: false}
  - n: 34
    module: file
    args: {path: "@/n", state: touch, mode: "u=rw,g=r"}
    gives: {dest: "@/n", changed: true, mode: "0644", state: "file", size: 0, failed: false}
    leaves: "+n 644 x1"
  - n: 35
    module: file
    args: {path: "@/n", state: touch}
    check: true
    gives: {dest: "@/n", changed: true, failed: false}
  - n: 36
    module: file
    args: {path: "@/no/n", state: touch}
    gives: {path: "@/no/n", failed: true, changed: false}
    says: "Error, could not touch target"
  - n: 37
    module: file
    args: {path: "@/n", state: touch, owner: nobody-at-all}
    gives: {path: "@/n", failed: true, changed: false}
    says: "chown failed: failed to look up user nobody-at-all"
  - n: 38
    module: file
    args: {path: "@/dangling", state: touch}
    gives: {failed: true, changed: false}
    says: "Error while updating modification or access time: [Errno 2] No such file or directory"
  - n: 39
    module: file
    args: {path: "@/full", state: touch}
    gives: {dest: "@/full", changed: true, mode: "0755", state: "directory", failed: false}
  - n: 40
    module: file
    args: {path: "@/full", state: absent}
    diff: true
    gives: {path: "@/full", changed: true, diff: {before: {path: "@/full", state: "directory", path_content: {directories: ["@/full/sub"], files: ["@/full/.hidden", "@/full/x", "@/full/sub/y"]}}, after: {path: "@/full", state: "absent"}}, state: "absent", failed: false}
    leaves: "-full/ 755;-full/.hidden 644 x1;-full/.hidden:1:x;-full/sub/ 755;-full/sub/y 644 x1;-full/sub/y:1:x;-full/x 644 x1;-full/x:1:x"
  - n: 41
    module: file
    args: {path: "@/full", state: absent}
    check: true
    gives: {path: "@/full", changed: true, diff: {before: {path: "@/full", state: "directory", path_content: {directories: ["@/full/sub"], files: ["@/full/.hidden", "@/full/x", "@/full/sub/y"]}}, after: {path: "@/full", state: "absent"}}, state: "directory", mode: "0755", failed: false}
  - n: 42
    module: file
    args: {path: "@/dirlink", state: absent}
    gives: {path: "@/dirlink", changed: true, diff: {before: {path: "@/dirlink", state: "link"}, after: {path: "@/dirlink", state: "absent"}}, state: "absent", failed: false}
    leaves: "-dirlink -> full"
  - n: 43
    module: file
    args: {path: "@/none", state: absent}
    gives: {path: "@/none", changed: false, state: "absent", failed: false}
  - n: 44
    module: file
    args: {path: "@/a/b", state: absent}
    gives: {path: "@/a/b", changed: false, state: "absent", failed: false}
  - n: 45
    module: file
    args: {path: "@/none"}
    gives: {path: "@/none", state: "absent", failed: true, changed: false}
    says: "file (@/none) is absent, cannot continue"
  - n: 46
    module: file
    args: {path: "@/none", state: file}
    check: true
    gives: {path: "@/none", state: "absent", failed: true, changed: false}
    says: "file (@/none) is absent, cannot continue"
  - n: 47
    module: file
    args: {path: "@/full", state: file}
    gives: {path: "@/full", state: "directory", failed: true, changed: false}
    says: "file (@/full) is directory, cannot continue"
  - n: 48
    module: file
    args: {path: "@/dangling", state: file}
    gives: {path: "@/nowhere", state: "absent", failed: true, changed: false}
    says: "file (@/nowhere) is absent, cannot continue"
  - n: 49
    module: file
    args: {path: "@/link", state: file, follow: false}
    gives: {path: "@/link", state: "link", failed: true, changed: false}
    says: "file (@/link) is link, cannot continue"
  - n: 50
    module: file
    args: {path: "@/link", mode: "0600"}
    gives: {dest: "@/link", src: "a", changed: true, diff: {before: {path: "@/link", mode: "0644"}, after: {path: "@/link", mode: "0600"}}, mode: "0777", state: "link", failed: false}
    leaves: "-a 644 x1;+a 600 x1"
  - n: 51
    module: file
    args: {path: "@/link", mode: "0600", follow: false}
    gives: {dest: "@/link", changed: false, mode: "0777", state: "link", failed: false}
  - n: 52
    module: file
    args: {path: "@/a", state: directory}
    gives: {path: "@/a", failed: true, state: "file", changed: false}
    says: "@/a already exists as a file"
  - n: 53
    module: file
    args: {path: "@/a/b", state: directory}
    gives: {path: "@/a/b", failed: true, changed: false}
    says: "There was an issue creating @/a/b as requested: [Errno 20] Not a directory"
  - n: 54
    module: file
    args: {path: "@/dirlink", state: directory, mode: "0700"}
    gives: {path: "@/full", changed: true, diff: {before: {path: "@/full", mode: "0755"}, after: {path: "@/full", mode: "0700"}}, mode: "0700", state: "directory", failed: false}
    leaves: "-full/ 755;+full/ 700"
  - n: 55
    module: file
    args: {path: "@/dirlink", state: directory, follow: false}
    gives: {path: "@/dirlink", failed: true, state: "link", changed: false}
    says: "@/dirlink already exists as a link"
  - n: 56
    module: file
    args: {path: "@/dangling", state: directory}
    gives: {path: "@/nowhere", changed: true, diff: {before: {path: "@/nowhere", state: "absent"}, after: {path: "@/nowhere", state: "directory"}}, mode: "0755", state: "directory", failed: false}
    leaves: "+nowhere/ 755"
  - n: 57
    module: file
    args: {path: "@/p/q/", state: directory, mode: "0750"}
    gives: {path: "@/p/q/", changed: true, diff: {before: {path: "@/p/q/", state: "absent", mode: "0755"}, after: {path: "@/p/q/", state: "directory", mode: "0750"}}, mode: "0750", state: "directory", failed: false}
    leaves: "+p/ 750;+p/q/ 750"
  - n: 58
    module: file
    args: {path: "@/p/q", state: directory, mode: "0750"}
    check: true
    gives: {path: "@/p/q", changed: true, diff: {before: {path: "@/p/q", state: "absent"}, after: {path: "@/p/q", state: "directory"}}, failed: false}
  - n: 59
    module: file
    args: {path: "@/full", recurse: true, mode: "u=rwX,go="}
    gives: {path: "@/full", changed: true, diff: {before: {path: "@/full", mode: "0755"}, after: {path: "@/full", mode: "0700"}}, mode: "0700", state: "directory", failed: false}
    leaves: "-full/ 755;-full/.hidden 644 x1;+full/ 700;+full/.hidden 600 x1;-full/sub/ 755;-full/sub/y 644 x1;+full/sub/ 700;+full/sub/y 600 x1;-full/x 644 x1;+full/x 600 x1"
  - n: 60
    module: file
    args: {path: "@/a", recurse: true}
    gives: {path: "@/a", failed: true, state: "file", changed: false}
    says: "recurse option requires state to be 'directory'"
  - n: 61
    module: file
    args: {path: "@/a", src: b, state: touch}
    gives: {path: "@/a", failed: true, state: "file", changed: false}
    says: "src option requires state to be 'link' or 'hard'"
  - n: 62
    module: file
    args: {path: "@/a", mode: "u=q"}
    gives: {path: "@/a", failed: true, state: "file", changed: false}
    says: "mode must be in octal or symbolic form"
  - n: 63
    module: file
    args: {path: "@/a", mode: "0999"}
    gives: {path: "@/a", failed: true, state: "file", changed: false}
    says: "mode must be in octal or symbolic form"
  - n: 64
    module: file
    args: {path: "@/a", mode: preserve}
    gives: {path: "@/a", failed: true, state: "file", changed: false}
    says: "mode must be in octal or symbolic form"
  - n: 65
    module: file
    args: {path: "@/a", group: nobody-at-all}
    gives: {path: "@/a", failed: true, state: "file", changed: false}
    says: "chgrp failed: failed to look up group nobody-at-all"
  - n: 66
    module: file
    args: {path: "@/a", state: gone}
    gives: {failed: true, changed: false}
    says: "value of state must be one of: absent, directory, file, hard, link, touch"
  - n: 67
    module: file
    args: {state: touch}
    gives: {failed: true, changed: false}
    says: "missing required arguments: path"
  - n: 68
    module: copy
    args: {src: source.txt, dest: "@/n"}
    gives: {dest: "@/n", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "+n 644 x1;+n:1:source"
  - n: 69
    module: copy
    args: {src: source.txt, dest: "@/n"}
    check: true
    gives: {changed: true, failed: false}
  - n: 70
    module: copy
    args: {src: source.txt, dest: "@/a"}
    diff: true
    gives: {diff: [{before_header: "@/a", before: "one\ntwo\n", after_header: "./files/source.txt", after: "source\n"}], dest: "@/a", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "-a:1:one;-a:2:two;+a:1:source"
  - n: 71
    module: copy
    args: {src: source.txt, dest: "@/a", force: false, mode: "0600"}
    gives: {dest: "@/a", changed: false, failed: false}
  - n: 72
    module: copy
    args: {src: source.txt, dest: "@/a", backup: true}
    gives: {dest: "@/a", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "-a:1:one;-a:2:two;+a:1:source"
  - n: 73
    module: copy
    args: {src: source.txt, dest: "@/no/n"}
    gives: {failed: true, checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: false}
    says: "Destination directory @/no does not exist"
  - n: 74
    module: copy
    args: {src: source.txt, dest: "@/no/n"}
    check: true
    gives: {changed: true, failed: false}
  - n: 75
    module: copy
    args: {src: source.txt, dest: "@/p/q/", directory_mode: "0700"}
    gives: {dest: "@/p/q/source.txt", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "+p/ 700;+p/q/ 700;+p/q/source.txt 644 x1;+p/q/source.txt:1:source"
  - n: 76
    module: copy
    args: {src: source.txt, dest: "@/dirlink"}
    gives: {dest: "@/dirlink/source.txt", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "+full/source.txt 644 x1;+full/source.txt:1:source"
  - n: 77
    module: copy
    args: {src: source.txt, dest: "@/link"}
    gives: {dest: "@/link", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "-link -> a;+link 644 x1;+link:1:source"
  - n: 78
    module: copy
    args: {src: source.txt, dest: "@/link", follow: true}
    gives: {dest: "@/a", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "-a:1:one;-a:2:two;+a:1:source"
  - n: 79
    module: copy
    args: {src: source.txt, dest: "@/dangling"}
    gives: {dest: "@/dangling", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "-dangling -> nowhere;+dangling 644 x1;+dangling:1:source"
  - n: 80
    module: copy
    args: {src: source.txt, dest: "@/dangling", follow: true}
    gives: {dest: "@/dangling", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "-dangling -> nowhere;+dangling 644 x1;+dangling:1:source"
  - n: 81
    module: copy
    args: {src: source.txt, dest: "@/dangling", force: false}
    gives: {dest: "@/dangling", changed: false, failed: false}
  - n: 82
    module: copy
    args: {src: source.txt, dest: "@/hard"}
    gives: {dest: "@/hard", md5sum: "a50fbf9fe847b7dd34a032b206c1d45c", checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: true, mode: "0644", state: "file", size: 7, failed: false}
    leaves: "-b 644 x2;+b 644 x1;-hard 644 x2;-hard:1:b;+hard 644 x1;+hard:1:source"
  - n: 83
    module: copy
    args: {src: source.txt, dest: "@/n", validate: "false %s"}
    gives: {exit_status: 1, failed: true, checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: false}
    says: "failed to validate"
  - n: 84
    module: copy
    args: {src: source.txt, dest: "@/n", validate: "true"}
    gives: {failed: true, checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", changed: false}
    says: "validate must contain %s: true"
  - n: 85
    module: copy
    args: {src: source.txt, dest: "@/n", checksum: abc}
    gives: {checksum: "e04ff2983499c33b1597bd03d23b30ec20d78a61", failed: true, changed: false}
    says: "Copied file does not match the expected checksum. Transfer failed."
  - n: 86
    module: copy
    args: {src: none.txt, dest: "@/n"}
    gives: {failed: true, changed: false}
    says: "Could not find or access 'none.txt'"
  - n: 87
    module: copy
    args: {src: two, dest: "@/n", mode: "0600", directory_mode: "0700"}
    gives: {dest: "@/n/", changed: true, failed: false}
    leaves: "+n/ 700;+n/two/ 700;+n/two/one.txt 600 x1;+n/two/one.txt:1:1;+n/two/two.txt 600 x1;+n/two/two.txt:1:2"
  - n: 88
    module: copy
    args: {src: two/, dest: "@/empty"}
    gives: {dest: "@/empty/", changed: true, failed: false}
    leaves: "+empty/one.txt 644 x1;+empty/one.txt:1:1;+empty/two.txt 644 x1;+empty/two.txt:1:2"
  - n: 89
    module: copy
    args: {content: "one\ntwo\n", dest: "@/a"}
    gives: {path: "@/a", changed: false, mode: "0644", state: "file", size: 8, checksum: "c708d7ef841f7e1748436b8ef5670d0b2de1a227", dest: "@/a", failed: false}
  - n: 90
    module: copy
    args: {content: "one\ntwo\n", dest: "@/a", mode: "0600"}
    gives: {diff: {before: {path: "@/a", mode: "0644"}, after: {path: "@/a", mode: "0600"}}, path: "@/a", changed: true, mode: "0600", state: "file", size: 8, checksum: "c708d7ef841f7e1748436b8ef5670d0b2de1a227", dest: "@/a", failed: false}
    leaves: "-a 644 x1;+a 600 x1"
  - n: 91
    module: copy
    args: {content: "one\ntwo\n", dest: "@/link"}
    gives: {dest: "@/link", md5sum: "2094b601daac3d68f5aed51d3c20f7cd", checksum: "c708d7ef841f7e1748436b8ef5670d0b2de1a227", changed: true, mode: "0644", state: "file", size: 8, failed: false}
    leaves: "-link -> a;+link 644 x1;+link:1:one;+link:2:two"
  - n: 92
    module: copy
    args: {content: "", dest: "@/a"}
    gives: {dest: "@/a", md5sum: "d41d8cd98f00b204e9800998ecf8427e", checksum: "da39a3ee5e6b4b0d3255bfef95601890afd80709", changed: true, mode: "0644", state: "file", size: 0, failed: false}
    leaves: "-a:1:one;-a:2:two"
  - n: 93
    module: copy
    args: {content: {k: [1, true]}, dest: "@/n"}
    gives: {dest: "@/n", md5sum: "1af1df331f1c07dbafbce8b3b245c141", checksum: "b3761389d3f607b04f99b1869ebea8c729ef0e42", changed: true, mode: "0644", state: "file", size: 16, failed: false}
    leaves: "+n 644 x1;+n:1:{\"k\": [1, true]}"
  - n: 94
    module: copy
    args: {content: 5, dest: "@/n"}
    gives: {dest: "@/n", md5sum: "e4da3b7fbbce2345d7772b0674a318d5", checksum: "ac3478d69a3c81fa62e60f5c3696165a4e5e6ac4", changed: true, mode: "0644", state: "file", size: 1, failed: false}
    leaves: "+n 644 x1;+n:1:5"
  - n: 95
    module: copy
    args: {content: x, dest: "@/empty"}
    gives: {failed: true, changed: false}
    says: "can not use content with a dir as dest"
  - n: 96
    module: copy
    args: {content: x, dest: "@/p/"}
    gives: {failed: true, changed: false}
    says: "can not use content with a dir as dest"
  - n: 97
    module: copy
    args: {content: x, dest: "@/n", mode: preserve}
    gives: {dest: "@/n", md5sum: "9dd4e461268c8034f5c8564e155c67a6", checksum: "11f6ad8ec52a2984abaafd7c3b516503785c2072", changed: true, mode: "0600", state: "file", size: 1, failed: false}
    leaves: "+n 600 x1;+n:1:x"
  - n: 98
    module: copy
    args: {content: x, dest: "@/n", remote_src: true}
    gives: {dest: "@/n", md5sum: "9dd4e461268c8034f5c8564e155c67a6", checksum: "11f6ad8ec52a2984abaafd7c3b516503785c2072", changed: true, mode: "0644", state: "file", size: 1, failed: false}
    leaves: "+n 644 x1;+n:1:x"
  - n: 99
    module: copy
    args: {content: x}
    gives: {failed: true, changed: false}
  - n: 100
    module: copy
    args: {dest: "@/n"}
    gives: {failed: true, changed: false}
    says: "src (or content) is required"
  - n: 101
    module: copy
    args: {src: "@/a", dest: "@/n", remote_src: true}
    gives: {dest: "@/n", md5sum: "2094b601daac3d68f5aed51d3c20f7cd", checksum: "c708d7ef841f7e1748436b8ef5670d0b2de1a227", changed: true, mode: "0644", state: "file", size: 8, failed: false}
    leaves: "+n 644 x1;+n:1:one;+n:2:two"
  - n: 102
    module: copy
    args: {src: "@/a", dest: "@/a", remote_src: true}
    gives: {dest: "@/a", md5sum: "2094b601daac3d68f5aed51d3c20f7cd", checksum: "c708d7ef841f7e1748436b8ef5670d0b2de1a227", changed: false, mode: "0644", state: "file", size: 8, failed: false}
  - n: 103
    module: copy
    args: {src: "@/a", dest: "@/b", remote_src: true, force: false}
    gives: {dest: "@/b", changed: false, mode: "0644", state: "hard", failed: false}
    says: "file already exists"
  - n: 104
    module: copy
    args: {src: "@/a", dest: "@/no/n", remote_src: true}
    gives: {failed: true, changed: false}
    says: "Destination directory @/no does not exist"
  - n: 105
    module: copy
    args: {src: "@/a", dest: "@/n", remote_src: true}
    check: true
    gives: {dest: "@/n", md5sum: "2094b601daac3d68f5aed51d3c20f7cd", checksum: "c708d7ef841f7e1748436b8ef5670d0b2de1a227", changed: true, failed: false}
  - n: 106
    module: copy
    args: {src: "@/link", dest: "@/empty", remote_src: true}
    gives: {dest: "@/empty/link", md5sum: "2094b601daac3d68f5aed51d3c20f7cd", checksum: "c708d7ef841f7e1748436b8ef5670d0b2de1a227", changed: true, mode: "0644", state: "file", size: 8, failed: false}
    leaves: "+empty/link 644 x1;+empty/link:1:one;+empty/link:2:two"
  - n: 107
    module: copy
    args: {src: "@/none", dest: "@/n", remote_src: true}
    gives: {failed: true, changed: false}
    says: "Source @/none not found"
  - n: 108
    module: copy
    args: {src: "@/full", dest: "@/empty", remote_src: true}
    gives: {dest: "@/empty/full", md5sum: null, checksum: null, changed: true, mode: "0755", state: "directory", failed: false}
    leaves: "+empty/full/ 755;+empty/full/.hidden 644 x1;+empty/full/.hidden:1:x;+empty/full/sub/ 755;+empty/full/sub/y 644 x1;+empty/full/sub/y:1:x;+empty/full/x 644 x1;+empty/full/x:1:x"
  - n: 109
    module: copy
    args: {src: "@/full/", dest: "@/n", remote_src: true, mode: "0700"}
    gives: {dest: "@/n", md5sum: null, checksum: null, changed: true, mode: "0700", state: "directory", failed: false}
    leaves: "+n/ 700;+n/.hidden 644 x1;+n/.hidden:1:x;+n/sub/ 755;+n/sub/y 644 x1;+n/sub/y:1:x;+n/x 644 x1;+n/x:1:x"
  - n: 110
    module: template
    args: {src: sum.j2, dest: "@/empty"}
    gives: {dest: "@/empty/sum.j2", md5sum: "20f68ff99da86818e3f23e5b5a2035e0", checksum: "29b570d705c4b8753a8bf38bb5a8ca9757df166b", changed: true, mode: "0644", state: "file", size: 4, failed: false}
    leaves: "+empty/sum.j2 644 x1;+empty/sum.j2:1:n=2"
  - n: 111
    module: template
    args: {src: none.j2, dest: "@/n"}
    gives: {failed: true, changed: false}
    says: "Could not find or access 'none.j2'"
  - n: 112
    module: template
    args: {src: sum.j2, dest: "@/no/n"}
    gives: {failed: true, checksum: "29b570d705c4b8753a8bf38bb5a8ca9757df166b", changed: false}
    says: "Destination directory @/no does not exist"
  - n: 113
    module: template
    args: {src: sum.j2, dest: "@/n", newline_sequence: x}
    gives: {failed: true, changed: false}
  - n: 114
    module: template
    args: {src: sum.j2, dest: "@/n", state: present}
    gives: {failed: true, changed: false}
  - n: 115
    module: template
    args: {dest: "@/n"}
    gives: {failed: true, changed: false}
  - n: 116
    module: find
    args: {paths: "@", file_type: any}
    gives: {changed: false, matched: 10, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/a", "@/b", "@/dangling", "@/dirlink", "@/empty", "@/full", "@/hard", "@/latin", "@/link", "@/t.tar"]
    says: "All paths examined"
  - n: 117
    module: find
    args: {paths: "@", recurse: true, hidden: true, depth: 2}
    gives: {changed: false, matched: 7, examined: 14, skipped_paths: {}, failed: false}
    lists: ["@/a", "@/b", "@/full/.hidden", "@/full/x", "@/hard", "@/latin", "@/t.tar"]
    says: "All paths examined"
  - n: 118
    module: find
    args: {paths: "@/", recurse: true, depth: 1}
    gives: {changed: false, matched: 5, examined: 13, skipped_paths: {}, failed: false}
    lists: ["@/a", "@/b", "@/hard", "@/latin", "@/t.tar"]
    says: "All paths examined"
  - n: 119
    module: find
    args: {paths: "@/full/../full", patterns: x}
    gives: {changed: false, matched: 1, examined: 3, skipped_paths: {}, failed: false}
    lists: ["@/full/x"]
    says: "All paths examined"
  - n: 120
    module: find
    args: {paths: "@", recurse: true, follow: true, patterns: y}
    gives: {changed: false, matched: 2, examined: 18, skipped_paths: {}, failed: false}
    lists: ["@/dirlink/sub/y", "@/full/sub/y"]
    says: "All paths examined"
  - n: 121
    module: find
    args: {paths: "@", file_type: link, follow: true}
    gives: {changed: false, matched: 3, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/dangling", "@/dirlink", "@/link"]
    says: "All paths examined"
  - n: 122
    module: find
    args: {paths: "@", file_type: directory, size: 1g}
    gives: {changed: false, matched: 2, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/empty", "@/full"]
    says: "All paths examined"
  - n: 123
    module: find
    args: {paths: "@", file_type: any, size: 1m}
    gives: {changed: false, matched: 5, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/dangling", "@/dirlink", "@/empty", "@/full", "@/link"]
    says: "All paths examined"
  - n: 124
    module: find
    args: {paths: "@", size: "-1"}
    gives: {changed: false, matched: 2, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/b", "@/hard"]
    says: "All paths examined"
  - n: 125
    module: find
    args: {paths: "@", size: "-0"}
    gives: {changed: false, matched: 5, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/a", "@/b", "@/hard", "@/latin", "@/t.tar"]
    says: "All paths examined"
  - n: 126
    module: find
    args: {paths: "@", size: 1x}
    gives: {failed: true, changed: false}
    says: "failed to process size"
  - n: 127
    module: find
    args: {paths: "@", age: 1w}
    gives: {changed: false, matched: 1, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/a"]
    says: "All paths examined"
  - n: 128
    module: find
    args: {paths: "@", age: 1y}
    gives: {failed: true, changed: false}
    says: "failed to process age"
  - n: 129
    module: find
    args: {paths: "@", patterns: "a,b"}
    gives: {changed: false, matched: 2, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/a", "@/b"]
    says: "All paths examined"
  - n: 130
    module: find
    args: {paths: "@", patterns: "l|h", excludes: ha, use_regex: true}
    gives: {changed: false, matched: 1, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/latin"]
    says: "All paths examined"
  - n: 131
    module: find
    args: {paths: "@", recurse: true, excludes: [sub, "[ab]"]}
    gives: {changed: false, matched: 5, examined: 14, skipped_paths: {}, failed: false}
    lists: ["@/full/sub/y", "@/full/x", "@/hard", "@/latin", "@/t.tar"]
    says: "All paths examined"
  - n: 132
    module: find
    args: {paths: "@", contains: caf, patterns: latin, encoding: latin-1}
    gives: {changed: false, matched: 1, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/latin"]
    says: "All paths examined"
  - n: 133
    module: find
    args: {paths: "@", contains: "e\\nt", patterns: a, read_whole_file: true}
    gives: {changed: false, matched: 1, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/a"]
    says: "All paths examined"
  - n: 134
    module: find
    args: {paths: "@", contains: one, file_type: any, patterns: "?"}
    gives: {changed: false, matched: 2, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/a", "@/b"]
    says: "All paths examined"
  - n: 135
    module: find
    args: {paths: "@", mode: "u=rw,go=r", patterns: "?"}
    gives: {changed: false, matched: 2, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/a", "@/b"]
    says: "All paths examined"
  - n: 136
    module: find
    args: {paths: "@", mode: "0111", exact_mode: false, file_type: directory}
    gives: {changed: false, matched: 2, examined: 10, skipped_paths: {}, failed: false}
    lists: ["@/empty", "@/full"]
    says: "All paths examined"
  - n: 137
    module: find
    args: {paths: "@", mode: 420}
    gives: {failed: true, changed: false}
    says: "argument 'mode' is not a string and conversion is not allowed, value is of type int"
  - n: 138
    module: find
    args: {paths: ["@/a", "@/none", "@/dirlink"]}
    gives: {changed: false, matched: 1, examined: 3, skipped_paths: {"@/a": "'@/a' is not a directory", "@/none": "'@/none' is not a directory"}, failed: false}
    lists: ["@/dirlink/x"]
    says: "Not all paths examined, check warnings for details"
  - n: 139
    module: find
    args: {paths: "@", depth: 0, recurse: true, patterns: y}
    gives: {changed: false, matched: 1, examined: 14, skipped_paths: {}, failed: false}
    lists: ["@/full/sub/y"]
    says: "All paths examined"
  - n: 140
    module: stat
    args: {path: "@/a/b"}
    gives: {failed: true, changed: false}
    says: "Not a directory"
  - n: 141
    module: stat
    args: {path: "@/dangling", follow: true}
    gives: {changed: false, failed: false}
  - n: 142
    module: stat
    args: {path: "@/a", checksum_algorithm: crc}
    gives: {failed: true, changed: false}
    says: "value of checksum_algorithm must be one of: md5, sha1, sha224, sha256, sha384, sha512"
  - n: 143
    module: slurp
    args: {src: "@/dangling"}
    gives: {failed: true, changed: false}
    says: "file not found: @/dangling"
  - n: 144
    module: slurp
    args: {src: "@/a/b"}
    gives: {failed: true, changed: false}
    says: "unable to slurp file"
  - n: 145
    module: fetch
    args: {src: "@/none", dest: "@/n"}
    gives: {failed: true, changed: false}
    says: "the remote file does not exist, not transferring, ignored"
  - n: 146
    module: fetch
    args: {src: "@/none", dest: "@/n", fail_on_missing: false}
    gives: {file: "@/none", changed: false, failed: false}
    says: "the remote file does not exist, not transferring, ignored"
  - n: 147
    module: fetch
    args: {src: "@/full", dest: "@/n"}
    gives: {failed: true, changed: false}
    says: "remote file is a directory, fetch cannot work on directories"
  - n: 148
    module: fetch
    args: {src: "@/a", dest: "@/empty", flat: true}
    gives: {failed: true, changed: false}
    says: "dest is an existing directory, use a trailing slash if you want to fetch src into that directory"
  - n: 149
    module: fetch
    args: {src: "@/a", dest: "@/link", flat: true}
    gives: {changed: false, md5sum: "2094b601daac3d68f5aed51d3c20f7cd", file: "@/a", dest: "@/link", checksum: "c708d7ef841f7e1748436b8ef5670d0b2de1a227", failed: false}
  - n: 150
    module: fetch
    args: {src: "@/a", dest: "@/n", flat: true}
    check: true
    gives: {skipped: true, failed: false, changed: false}
  - n: 151
    module: tempfile
    args: {path: "@/none"}
    gives: {failed: true, changed: false}
    says: "[Errno 2] No such file or directory"
  - n: 152
    module: tempfile
    args: {path: "@", prefix: a/b}
    gives: {failed: true, changed: false}
    says: "[Errno 20] Not a directory"
  - n: 153
    module: lineinfile
    args: {path: "@/a", line: three, mode: "0600"}
    diff: true
    gives: {changed: true, backup: "", diff: [{before: "one\ntwo\n", after: "one\ntwo\nthree\n", before_header: "@/a (content)", after_header: "@/a (content)"}, {before: {mode: "0644"}, after: {mode: "0600"}, before_header: "@/a (file attributes)", after_header: "@/a (file attributes)"}], failed: false}
    says: "line added and ownership, perms or SE linux context changed"
    leaves: "-a 644 x1;+a 600 x1;+a:3:three"
  - n: 154
    module: lineinfile
    args: {path: "@/a", line: x, regexp: "("}
    gives: {failed: true, changed: false}
  - n: 155
    module: lineinfile
    args: {path: "@/a", line: x, regexp: ""}
    gives: {changed: true, backup: "", diff: [{before: "", after: "", before_header: "@/a (content)", after_header: "@/a (content)"}, {before_header: "@/a (file attributes)", after_header: "@/a (file attributes)"}], failed: false}
    says: "line replaced"
    leaves: "-a:2:two;+a:2:x"
  - n: 156
    module: lineinfile
    args: {path: "@/a", line: x, insertbefore: BOF, backrefs: true}
    gives: {failed: true, changed: false}
    says: "regexp is required with backrefs=true"
  - n: 157
    module: lineinfile
    args: {path: "@/a/n", line: x, create: true}
    gives: {failed: true, changed: false}
  - n: 158
    module: lineinfile
    args: {path: "@/a", line: x, validate: "false %s"}
    gives: {failed: true, changed: false}
    says: "failed to validate: rc:1 error:"
  - n: 159
    module: lineinfile
    args: {path: "@/a", line: "one", insertafter: two}
    gives: {changed: false, backup: "", diff: [{before: "", after: "", before_header: "@/a (content)", after_header: "@/a (content)"}, {before_header: "@/a (file attributes)", after_header: "@/a (file attributes)"}], failed: false}
  - n: 160
    module: blockinfile
    args: {path: "@/b", block: x, backup: true}
    gives: {changed: true, diff: [{before: "", after: "", before_header: "@/b (content)", after_header: "@/b (content)"}, {before_header: "@/b (file attributes)", after_header: "@/b (file attributes)"}], failed: false}
    says: "Block inserted"
    leaves: "-b 644 x2;+b 644 x1;+b:2:# BEGIN ANSIBLE MANAGED BLOCK;+b:3:x;+b:4:# END ANSIBLE MANAGED BLOCK;-hard 644 x2;+hard 644 x1"
  - n: 161
    module: blockinfile
    args: {path: "@/p/n", block: "", create: true}
    gives: {changed: true, diff: [{before: "", after: "", before_header: "@/p/n (content)", after_header: "@/p/n (content)"}, {before_header: "@/p/n (file attributes)", after_header: "@/p/n (file attributes)"}], failed: false}
    says: "File created"
    leaves: "+p/ 755;+p/n 644 x1"
  - n: 162
    module: blockinfile
    args: {path: "@/a", block: x, marker: "#"}
    gives: {changed: true, diff: [{before: "", after: "", before_header: "@/a (content)", after_header: "@/a (content)"}, {before_header: "@/a (file attributes)", after_header: "@/a (file attributes)"}], failed: false}
    says: "Block inserted"
    leaves: "+a:3:#;+a:4:x;+a:5:#"
  - n: 163
    module: replace
    args: {path: "@/a", regexp: "o", replace: "\\9"}
    gives: {failed: true, changed: false}
    says: "Unable to process replace due to error: invalid"
  - n: 164
    module: replace
    args: {path: "@/a", regexp: "o", replace: "0", mode: "0600"}
    diff: true
    gives: {rc: 0, diff: {before_header: "@/a", before: "one\ntwo\n", after_header: "@/a", after: "0ne\ntw0\n"}, changed: true, failed: false}
    says: "2 replacements made and ownership, perms or SE linux context changed"
    leaves: "-a 644 x1;-a:1:one;-a:2:two;+a 600 x1;+a:1:0ne;+a:2:tw0"
  - n: 165
    module: unarchive
    args: {src: "@/t.tar", dest: "@/none", remote_src: true}
    gives: {failed: true, changed: false}
    says: "dest '@/none' must be an existing dir"
  - n: 166
    module: unarchive
    args: {src: "@/none.tar", dest: "@/empty", remote_src: true}
    gives: {failed: true, changed: false}
    says: "Source '@/none.tar' does not exist"
  - n: 167
    module: unarchive
    args: {src: "@/a", dest: "@/empty", remote_src: true}
    gives: {failed: true, changed: false}
    says: "Failed to find handler for"
  - n: 168
    module: unarchive
    args: {src: "@/t.tar", dest: "@/empty", remote_src: true, creates: "@/a"}
    gives: {skipped: true, failed: false, changed: false}
    says: "skipped, since @/a exists"
  - n: 169
    module: unarchive
    args: {src: "@/t.tar", dest: "@/empty", remote_src: true, include: [none]}
    gives: {failed: true, changed: false}
  - n: 170
    module: unarchive
    args: {src: "@/t.tar", dest: "@/empty", remote_src: true, io_buffer_size: 1024}
    gives: {handler: "TarArchive", dest: "@/empty", src: "@/t.tar", changed: true, mode: "0755", state: "directory", failed: false}
    leaves: "+empty/full/ 755;+empty/full/.hidden 644 x1;+empty/full/.hidden:1:x;+empty/full/sub/ 755;+empty/full/sub/y 644 x1;+empty/full/sub/y:1:x;+empty/full/x 644 x1;+empty/full/x:1:x"
  - n: 171
    module: wait_for
    args: {path: "@/none", timeout: 0}
    gives: {failed: true, changed: false}
    says: "Timeout when waiting for file @/none"
  - n: 172
    module: wait_for
    args: {path: "@/a", state: stopped}
    gives: {failed: true, changed: false}
    says: "state=stopped should only be used for checking a port in the wait_for module"
  - n: 173
    module: wait_for
    args: {path: "@/a", search_regex: "(?P<w>t.o)"}
    gives: {state: "file", port: null, search_regex: "(?P<w>t.o)", match_groups: ["two"], match_groupdict: {w: "two"}, path: "@/a", mode: "0644", size: 8, failed: false, changed: false}
  - n: 174
    module: wait_for
    args: {path: "@/a", search_regex: "("}
    gives: {failed: true, changed: false}
  - n: 175
    module: htpasswd
    args: {path: "@/n", name: ann, password: secret, hash_scheme: ldap_sha1, mode: "0640"}
    gives: {changed: true, failed: false}
    says: "Created @/n and added ann and ownership, perms or SE linux context changed"
    leaves: "+n 640 x1;+n:1:ann:{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ="
  - n: 176
    module: htpasswd
    args: {path: "@/p/n", name: ann, password: secret, hash_scheme: plaintext}
    gives: {changed: true, failed: false}
    says: "Created @/p/n and added ann"
    leaves: "+p/ 755;+p/n 644 x1;+p/n:1:ann:secret"
  - n: 177
    module: htpasswd
    args: {path: "@/n", name: ann, password: secret}
    check: true
    gives: {changed: true, failed: false}
    says: "Create @/n"
  - n: 178
    module: htpasswd
    args: {path: "@/n", name: ann, password: secret, create: false}
    gives: {failed: true, changed: false}
    says: "Destination @/n does not exist"
  - n: 179
    module: htpasswd
    args: {path: "@/n", name: ann, state: absent}
    gives: {changed: false, failed: false}
    says: "ann not present"
  - n: 180
    module: htpasswd
    args: {path: "@/n", name: ann}
    gives: {failed: true, changed: false}
    says: "secret must be unicode or bytes, not None"
  - n: 181
    module: htpasswd
    args: {path: "@/n", name: "a:b", password: secret}
    gives: {failed: true, changed: false}
    says: "user contains invalid"
  - n: 182
    module: htpasswd
    args: {path: "@/n", name: ann, password: secret, hash_scheme: none}
    gives: {failed: true, changed: false}
  - n: 183
    module: htpasswd
    args: {path: "@/a", name: ann, password: secret, hash_scheme: ldap_sha1}
    gives: {failed: true, changed: false}
    says: "malformed htpasswd file (error reading line 1)"
  - n: 184
    module: archive
    args: {path: "@/a", dest: "@/n.bin"}
    gives: {dest: "@/n.bin", dest_state: "compress", changed: true, arcroot: "@/", missing: [], expanded_exclude_paths: [], mode: "0644", state: "file", failed: false}
    lists: ["@/a"]
    leaves: "+n.bin 644 x1"
  - n: 185
    module: archive
    args: {path: "@/a", format: tar}
    gives: {dest: "@/a.tar", dest_state: "archive", changed: true, arcroot: "@/", missing: [], expanded_exclude_paths: [], mode: "0644", state: "file", failed: false}
    lists: ["@/a"]
    leaves: "+a.tar 644 x1"
  - n: 186
    module: archive
    args: {path: "@/a", dest: "@/n.bin", force_archive: true, remove: true}
    gives: {dest: "@/n.bin", dest_state: "archive", changed: true, arcroot: "@/", missing: [], expanded_exclude_paths: [], mode: "0644", state: "file", failed: false}
    lists: ["@/a"]
    leaves: "-a 644 x1;-a:1:one;-a:2:two;+n.bin 644 x1"
  - n: 187
    module: archive
    args: {path: "@/full", dest: "@/n.bin", format: zip}
    gives: {dest: "@/n.bin", dest_state: "archive", changed: true, arcroot: "@/", missing: [], expanded_exclude_paths: [], mode: "0644", state: "file", failed: false}
    lists: ["@/full/.hidden", "@/full/sub/y", "@/full/x"]
    leaves: "+n.bin 644 x1"
  - n: 188
    module: archive
    args: {path: "@/full/", dest: "@/n.bin", exclusion_patterns: ["*/y"]}
    gives: {dest: "@/n.bin", dest_state: "archive", changed: true, arcroot: "@/full/", missing: [], expanded_exclude_paths: [], mode: "0644", state: "file", failed: false}
    lists: ["@/full/.hidden", "@/full/sub", "@/full/x"]
    leaves: "+n.bin 644 x1"
  - n: 189
    module: archive
    args: {path: "@/full/*", dest: "@/n.bin", exclude_path: "@/full/x"}
    gives: {dest: "@/n.bin", dest_state: "archive", changed: true, arcroot: "@/full/", missing: [], expanded_exclude_paths: ["@/full/x"], mode: "0644", state: "file", failed: false}
    lists: ["@/full/sub/y"]
    leaves: "+n.bin 644 x1"
  - n: 190
    module: archive
    args: {path: ["@/a", "@/none", "@/full/sub", "@/link"], dest: "@/n.bin", mode: "0600"}
    gives: {dest: "@/n.bin", dest_state: "incomplete", changed: true, arcroot: "@/", missing: ["@/none"], expanded_exclude_paths: [], mode: "0600", state: "file", failed: false}
    lists: ["@/a", "@/full/sub/y", "@/link"]
    leaves: "+n.bin 600 x1"
  - n: 191
    module: archive
    args: {path: "@/full", dest: "@/n.bin", remove: true}
    gives: {dest: "@/n.bin", dest_state: "archive", changed: true, arcroot: "@/", missing: [], expanded_exclude_paths: [], mode: "0644", state: "file", failed: false}
    lists: ["@/full/.hidden", "@/full/sub", "@/full/sub/y", "@/full/x"]
    leaves: "-full/ 755;-full/.hidden 644 x1;-full/.hidden:1:x;-full/sub/ 755;-full/sub/y 644 x1;-full/sub/y:1:x;-full/x 644 x1;-full/x:1:x;+n.bin 644 x1"
  - n: 192
    module: archive
    args: {path: "@/full", dest: "@/full/n.bin", remove: true}
    gives: {failed: true, changed: false}
    says: "Error, created archive can not be contained in source paths when remove=true"
  - n: 193
    module: archive
    args: {path: "@/full", dest: "@/n.bin"}
    check: true
    gives: {dest: "@/n.bin", dest_state: "absent", changed: true, arcroot: "@/", missing: [], expanded_exclude_paths: [], failed: false}
    lists: []
  - n: 194
    module: archive
    args: {path: "@/full", format: tar}
    gives: {failed: true, changed: false}
    says: "Error, must specify \"dest\" when archiving multiple files or trees"
  - n: 195
    module: archive
    args: {path: ["@/a", "@/b"]}
    gives: {failed: true, changed: false}
    says: "Error, must specify \"dest\" when archiving multiple files or trees"
  - n: 196
    module: archive
    args: {path: "@/none", dest: "@/n.bin"}
    gives: {dest: "@/n.bin", dest_state: "absent", changed: false, arcroot: "@/", missing: ["@/none"], expanded_exclude_paths: [], failed: false}
    lists: []
  - n: 197
    module: archive
    args: {path: "@/none*", dest: "@/n.bin"}
    gives: {failed: true, changed: false}
    says: "Error, no source paths were found"
  - n: 198
    module: archive
    args: {path: "@/none", dest: "@/t.tar"}
    gives: {dest: "@/t.tar", dest_state: "archive", changed: false, arcroot: "@/", missing: ["@/none"], expanded_exclude_paths: [], mode: "0644", state: "file", failed: false}
    lists: []
  - n: 199
    module: archive
    args: {path: "@/full", dest: "@/no/n.bin"}
    gives: {failed: true, changed: false}
