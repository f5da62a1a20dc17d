# Targets:
#   runtime   playbook-operator on a base with a shell and CA certificates; an operator's Dockerfile
#             copies its two programs out of it, or starts from it
#   python    the same, with Python and ansible-core for plugins and modules that have no Go version
#   examples  (the default) the runtime with this repository's five example operators
ARG BUILDER_IMAGE=docker.io/library/golang:1.26
ARG BASE_IMAGE=registry.access.redhat.com/ubi9/ubi-minimal:latest

FROM --platform=$BUILDPLATFORM ${BUILDER_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
ARG COMMIT
RUN GOOS=linux GOARCH=$TARGETARCH hack/build-release.sh /out/usr/local/bin/playbook-operator \
 && GOOS=linux GOARCH=$TARGETARCH hack/build-release.sh /out/usr/local/bin/ansible-operator slim \
 && GOOS=linux GOARCH=$TARGETARCH hack/gather-notices.sh /out/licenses

FROM ${BASE_IMAGE} AS runtime
COPY --from=build /out/usr/local/bin/ /usr/local/bin/
COPY --from=build /out/licenses/ /licenses/
# Certification asks for these, and refuses the ones inherited from UBI, which name Red Hat.
ARG VERSION
LABEL name="playbook-operator" version="${VERSION}" release="1" \
      vendor="The playbook-operator authors" maintainer="The playbook-operator authors" \
      summary="Runs Ansible operators in one Go process" \
      description="Takes the place of ansible-operator, with the same watches.yaml, playbooks, roles, flags and metrics."
# What Dockerfiles that were written for ansible-operator's image count on.
COPY hack/image/tini /
COPY hack/image/ansible-galaxy /usr/local/bin/
ENV HOME=/opt/ansible USER_NAME=ansible USER_UID=1001
# OpenShift runs a pod as any user, but always in group 0.
RUN echo "ansible:x:1001:0:ansible:$HOME:/sbin/nologin" >> /etc/passwd \
 && mkdir -p $HOME/.ansible/tmp /etc/ansible \
 && printf '%s\n' '[defaults]' \
      'roles_path = /opt/ansible/roles:~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles' \
      'library = /usr/share/ansible/openshift:~/.ansible/plugins/modules:/usr/share/ansible/plugins/modules' \
      > /etc/ansible/ansible.cfg \
 && chown -R 1001:0 $HOME \
 && chmod -R 775 $HOME
WORKDIR /opt/ansible
USER 1001:0
# There is no init: as process 1, the operator reaps orphans itself.
ENTRYPOINT ["/usr/local/bin/ansible-operator", "run", "--watches-file=./watches.yaml"]

FROM runtime AS python
# Another base has another way to install python3.12 and its pip.
ARG INSTALL_PYTHON="microdnf install -y --nodocs python3.12 python3.12-pip && microdnf clean all"
USER 0
COPY hack/image/requirements.txt /usr/local/share/playbook-operator/
# As in ansible-operator's image, the system's Python is used, with pip's packages in /usr/local.
# It sees what RPMs install. The real ansible-galaxy takes the place of ours.
RUN rm /usr/local/bin/ansible-galaxy \
 && HOME=/root sh -c "$INSTALL_PYTHON" \
 && ln -sf "$(command -v python3.12)" /usr/local/bin/python3 \
 && HOME=/root python3 -m pip install --no-cache-dir --ignore-installed --no-deps -r /usr/local/share/playbook-operator/requirements.txt \
 && HOME=/root pip3 check
USER 1001:0

FROM runtime AS examples
COPY watches.yaml ./
COPY playbooks/ playbooks/
