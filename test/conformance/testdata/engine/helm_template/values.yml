---
# As an editor on Windows saves it.
greeting: from a file
replicas: 5
size: large
