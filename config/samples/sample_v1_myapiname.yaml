apiVersion: sample.example.com/v1
kind: Myapiname
metadata:
  name: myapiname-sample
spec:
  repository_url: https://git.example.com/team/app.git
  admin_user_id: admin
  password: change-me
