# README.md says how to build the runtime image.
ARG RUNTIME_IMAGE=localhost/playbook-operator-runtime:latest
FROM ${RUNTIME_IMAGE}

# For collections that have no Go version, start from the Python runtime and add:
#   COPY requirements.yml ${HOME}/requirements.yml
#   RUN ansible-galaxy collection install -r ${HOME}/requirements.yml

COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/
COPY playbooks/ ${HOME}/playbooks/
