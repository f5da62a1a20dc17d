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

.PHONY: vet
vet: ## Type-check all code
	go vet ./...

.PHONY: lint
lint: ## Run golangci-lint on all code
	hack/golangci-lint.sh run ./...

.PHONY: demo
demo: build ## Run the example operator on a local control plane, and show what it makes
	@go run ./hack/demo

.PHONY: dev
dev: build ## As demo, but stay up and print a KUBECONFIG to play with
	@go build -o bin/demo ./hack/demo && exec bin/demo -stay

.PHONY: bench
bench: build ## Measure against hand-written Go and Ansible; BENCH=-help lists the options
	go build -o bin/ ./hack/bench ./hack/bench/handwritten
	bin/bench $(BENCH)
