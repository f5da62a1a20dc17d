# 2: this entry is "App"; make it a watch
- App
