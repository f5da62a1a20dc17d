# README.md says how to build the runtime image.
ARG RUNTIME_IMAGE=localhost/playbook-operator-runtime:latest
FROM ${RUNTIME_IMAGE}

# Certification asks for these labels, and for your own licence in /licenses.
ARG VERSION
LABEL name="database-operator" version="${VERSION}" release="1" \
      vendor="The database-operator authors" maintainer="The database-operator authors" \
      summary="An operator made of Ansible playbooks" description="An operator made of Ansible playbooks"

# For collections that have no Go version, start from the Python runtime and add:
#   COPY requirements.yml ${HOME}/requirements.yml
#   RUN ansible-galaxy collection install -r ${HOME}/requirements.yml

COPY watches.yaml ${HOME}/watches.yaml
COPY roles/ ${HOME}/roles/
COPY playbooks/ ${HOME}/playbooks/
