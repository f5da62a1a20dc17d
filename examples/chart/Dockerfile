ARG RUNTIME_IMAGE=localhost/playbook-operator-runtime:latest
FROM ${RUNTIME_IMAGE}

COPY watches.yaml site.yml ${HOME}/
COPY charts/ ${HOME}/charts/
