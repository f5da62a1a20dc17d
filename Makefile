.DEFAULT_GOAL := help
SHELL := bash

BINARY := bin/playbook-operator

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/playbook-operator
	@echo "Building $(BINARY); the first build takes a few minutes"
	@go build -o $(BINARY) ./cmd/playbook-operator

.PHONY: test
test: ## Run every test, on a real etcd and kube-apiserver
	assets=$$(hack/control-plane-assets.sh) && KUBEBUILDER_ASSETS=$$assets go test -timeout 20m ./...
