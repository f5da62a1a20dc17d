# 2: the file is a mapping; make it a list of watches
group: example.com
