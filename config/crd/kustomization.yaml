resources:
  - bases/sample.example.com_myapinames.yaml
  - bases/sample.example.com_kopfexamples.yaml
  - bases/sample.example.com_demos.yaml
  - bases/sample.example.com_appdeployments.yaml
  - bases/sample.example.com_copyrators.yaml
