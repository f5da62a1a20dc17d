e: extra
item: extra
