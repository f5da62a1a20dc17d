resources:
  - sample_v1_myapiname.yaml
  - sample_v1_kopfexample.yaml
  - sample_v1_demo.yaml
  - sample_v1_appdeployment.yaml
  - sample_v1_copyrator.yaml
