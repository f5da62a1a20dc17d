{level_file: site, line: file}
