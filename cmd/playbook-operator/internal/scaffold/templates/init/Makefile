VERSION ?= 0.0.1
IMAGE_TAG_BASE ?= {{ project.Domain }}/{{ project.Name }}
IMG ?= $(IMAGE_TAG_BASE):v$(VERSION)
BUNDLE_IMG ?= $(IMAGE_TAG_BASE)-bundle:v$(VERSION)
CATALOG_IMG ?= $(IMAGE_TAG_BASE)-catalog:latest
# Left empty, these are the last bundle's. The first is in stable.
CHANNELS ?=
DEFAULT_CHANNEL ?=
# true names every image by its digest, so each must have been pushed.
USE_IMAGE_DIGESTS ?= false
# Such as --replaces 1.2.0, or --allow-breaking-changes.
BUNDLE_FLAGS ?=
PLATFORMS ?= linux/amd64,linux/arm64
RUNTIME_IMAGE ?= localhost/playbook-operator-runtime:latest

PLAYBOOK_OPERATOR ?= playbook-operator
CONTAINER_TOOL ?= docker
KUBECTL ?= kubectl
BUILD_ARGS = --build-arg RUNTIME_IMAGE=$(RUNTIME_IMAGE) --build-arg VERSION=$(VERSION)

.DEFAULT_GOAL := help
.PHONY: help run install uninstall deploy undeploy docker-build docker-push bundle bundle-build bundle-push
.PHONY: check test docker-buildx catalog catalog-build catalog-push

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

check: ## Find the mistakes in the playbooks, without running them
	$(PLAYBOOK_OPERATOR) check

test: ## Run the tests in tests/, with no cluster; ARGS=--cluster uses the one in KUBECONFIG
	$(PLAYBOOK_OPERATOR) test $(ARGS)

# The API server cannot call webhooks on this machine.
run: ## Run the operator here, against the cluster in KUBECONFIG
	ANSIBLE_GATHERING=explicit $(PLAYBOOK_OPERATOR) run --webhook-bind-address=0 $(ARGS)

install: ## Install the CRDs
	$(KUBECTL) apply -k config/crd
	$(KUBECTL) kustomize config/crd | $(KUBECTL) wait --for condition=Established -f -

uninstall: ## Remove the CRDs, and with them every resource
	$(KUBECTL) delete --ignore-not-found -k config/crd

deploy: ## Run IMG in the cluster, without OLM
	$(KUBECTL) kustomize config/default | sed 's|image: controller:latest|image: $(IMG)|' | $(KUBECTL) apply -f -

# The CRDs go first, while the operator can still run finalizers.
undeploy: uninstall ## Remove what deploy made
	$(KUBECTL) delete --ignore-not-found -k config/default

docker-build: ## Build the operator's image, IMG
	$(CONTAINER_TOOL) build $(BUILD_ARGS) -t $(IMG) .

docker-push: ## Push IMG
	$(CONTAINER_TOOL) push $(IMG)

# RUNTIME_IMAGE must be in a registry, for each of them too.
docker-buildx: ## Build and push IMG for each of PLATFORMS
	docker buildx build --push --platform $(PLATFORMS) $(BUILD_ARGS) -t $(IMG) .

bundle: ## Write and validate bundle/ and bundle.Dockerfile
	$(PLAYBOOK_OPERATOR) bundle --image $(IMG) --version $(VERSION) --channels '$(CHANNELS)' --default-channel '$(DEFAULT_CHANNEL)' \
		--use-image-digests=$(USE_IMAGE_DIGESTS) $(BUNDLE_FLAGS)

bundle-build: ## Build the bundle's image, BUNDLE_IMG
	$(CONTAINER_TOOL) build -f bundle.Dockerfile -t $(BUNDLE_IMG) .

bundle-push: ## Push BUNDLE_IMG
	$(CONTAINER_TOOL) push $(BUNDLE_IMG)

catalog: ## Add the bundle, as BUNDLE_IMG, to catalog/
	$(PLAYBOOK_OPERATOR) catalog --bundle-image $(BUNDLE_IMG) --use-image-digests=$(USE_IMAGE_DIGESTS)

catalog-build: catalog ## Build the catalog's image, CATALOG_IMG
	$(CONTAINER_TOOL) build -f catalog.Dockerfile -t $(CATALOG_IMG) .

catalog-push: ## Push CATALOG_IMG
	$(CONTAINER_TOOL) push $(CATALOG_IMG)
