{from_all: inventory, level_file: all}
