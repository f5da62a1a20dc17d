---
# The spec wins over these.
message: Hello
