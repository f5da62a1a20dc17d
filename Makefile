.DEFAULT_GOAL := help
SHELL := bash

BINARY := bin/playbook-operator
# kustomize's Go plugins are never loaded, but would slow each link and swell the binary.
# Without paths in them, checkouts share what they compile.
export GOFLAGS += -tags=kustomize_disable_go_plugin_support -trimpath

.PHONY: help
help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

.PHONY: build
build: ## Build bin/playbook-operator
	@echo "Building $(BINARY); the first build takes a few minutes"
	@go build -o $(BINARY) ./cmd/playbook-operator

.PHONY: build-slim
build-slim: build ## Also build bin/ansible-operator, which has only what a Pod runs
	go build -tags slim -o bin/ansible-operator ./cmd/playbook-operator

.PHONY: test
test: ## Run every test, on a real etcd and kube-apiserver
	assets=$$(hack/control-plane-assets.sh) && KUBEBUILDER_ASSETS=$$assets go test -timeout 20m ./...

# The libraries are compiled without optimisation, which shortens a cold build.
RACE := -race '-gcflags=all=-N -l -dwarf=false' -gcflags=std=-dwarf=false -gcflags=github.com/playbook-operator/...=-dwarf=false

# These have concurrent tests of their own. The other packages are raced inside the operator.
CONCURRENT := ./runtime/internal/{kube,controller,engine,templar}/... ./modules/internal/{program,python} ./internal/{limit,redact}

.PHONY: compile-race
compile-race:
	GOFLAGS="$(GOFLAGS) $(RACE)" go build ./cmd/... ./internal/...

.PHONY: test-race
test-race: ## Run the concurrent packages, a short chaos run and the operator's concurrent paths under the race detector
	GOFLAGS="$(GOFLAGS) $(RACE)" go test -vet=off -timeout 20m $(CONCURRENT)
	GOFLAGS="$(GOFLAGS) $(RACE)" go test -vet=off -timeout 20m -tags long ./test/faults ./test/e2e ./test/admission \
		-run 'Chaos|PruneNever|DeletionEnds|JobOutlives|ReadyFollowsTheChildren|Suspend|Fight|Standby|Validat'

SEED ?= 1
.PHONY: chaos
chaos: ## Edit 500 resources at random through every fault, and put pruning to its long tests; SEED chooses the run
	go test ./test/faults -v -count 1 -timeout 1h -tags long -run 'Chaos|Prune' -chaos.seed $(SEED) -chaos.resources 500

.PHONY: soak
soak: ## Create, edit and delete 4,000 resources, and check that memory stays flat
	go test ./test/faults -v -count 1 -timeout 1h -tags long -run Soak

.PHONY: vet
vet: ## Type-check all code
	go vet -tags ansible,image,long ./...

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
bench: build-slim ## Measure against hand-written Go and Ansible (BENCH=-help lists the options), or OPERATOR='FOLDER SAMPLE' alone
	go build -o bin/ ./hack/bench ./hack/bench/handwritten ./hack/compare
	$(if $(OPERATOR),bin/compare -cost $(OPERATOR),bin/bench $(BENCH))

RESOURCES ?= 1000
.PHONY: bench-admission
bench-admission: ## Measure a ten-task validate: its CPU, and its latency while RESOURCES converge
	go test ./test/admission -run '^$$' -bench 'Validate$$' -benchtime 5000x
	go test ./test/admission -run '^$$' -bench Converging -benchtime 1x -resources $(RESOURCES)

.PHONY: bench-language
bench-language: ## Measure the interpreter alone: one run, and how loops scale
	go test ./runtime/internal/engine -run '^$$' -bench .

# Images, the OLM bundle and releases. docs/openshift.md walks through them.
VERSION ?= 0.1.0
COMMIT ?= $(shell git rev-parse HEAD 2>/dev/null)
IMG ?= example.com/playbook-operator:v$(VERSION)
BUNDLE_IMG ?= example.com/playbook-operator-bundle:v$(VERSION)
CATALOG_IMG ?= example.com/playbook-operator-catalog:latest
USE_IMAGE_DIGESTS ?= false
RUNTIME_IMAGE ?= localhost/playbook-operator-runtime:latest
PYTHON_IMAGE ?= localhost/playbook-operator-runtime:python
CONTAINER_TOOL ?= docker
KUBECTL ?= kubectl
BUILD_IMAGE = $(CONTAINER_TOOL) build $(BUILD_FLAGS) --build-arg VERSION=v$(VERSION) --build-arg COMMIT=$(COMMIT)

.PHONY: runtime-image
runtime-image: ## Build RUNTIME_IMAGE, which an operator's Dockerfile starts from
	$(BUILD_IMAGE) --target runtime -t $(RUNTIME_IMAGE) .

.PHONY: python-image
python-image: ## Build PYTHON_IMAGE, the runtime with Python and ansible-core
	$(BUILD_IMAGE) --target python -t $(PYTHON_IMAGE) .

.PHONY: docker-build
docker-build: ## Build IMG, the five example operators
	$(BUILD_IMAGE) --target examples -t $(IMG) .

.PHONY: docker-push
docker-push: ## Push IMG
	$(CONTAINER_TOOL) push $(IMG)

.PHONY: bundle
bundle: build ## Write and validate bundle/ for IMG and VERSION
	$(BINARY) bundle --image $(IMG) --version $(VERSION) --use-image-digests=$(USE_IMAGE_DIGESTS) $(BUNDLE_FLAGS)

.PHONY: bundle-build
bundle-build: ## Build BUNDLE_IMG
	$(CONTAINER_TOOL) build -f bundle.Dockerfile -t $(BUNDLE_IMG) .

.PHONY: bundle-push
bundle-push: ## Push BUNDLE_IMG
	$(CONTAINER_TOOL) push $(BUNDLE_IMG)

.PHONY: catalog-build
catalog-build: build ## Add the bundle to catalog/, and build CATALOG_IMG
	$(BINARY) catalog --bundle-image $(BUNDLE_IMG) --use-image-digests=$(USE_IMAGE_DIGESTS)
	$(CONTAINER_TOOL) build -f catalog.Dockerfile -t $(CATALOG_IMG) .

.PHONY: catalog-push
catalog-push: ## Push CATALOG_IMG
	$(CONTAINER_TOOL) push $(CATALOG_IMG)

.PHONY: deploy
deploy: ## Run IMG in the cluster of KUBECONFIG, without OLM
	$(KUBECTL) kustomize config/default | sed 's|image: controller:latest|image: $(IMG)|' | $(KUBECTL) apply -f -

# The CRDs go first, while the operator can still run finalizers.
.PHONY: undeploy
undeploy: ## Remove what deploy made, and every resource of the five kinds
	$(KUBECTL) delete --ignore-not-found -k config/crd
	$(KUBECTL) delete --ignore-not-found -k config/default

.PHONY: dist
dist: ## Write release archives and their checksums to dist/
	VERSION=v$(VERSION) COMMIT=$(COMMIT) hack/dist.sh

.PHONY: test-ansible
test-ansible: ## Test the Python bridge, the comparison and the HTTP cases with real Ansible installed (needs micromamba)
	hack/with-ansible.sh go test -tags ansible -count 1 ./modules/internal/python ./hack/compare
	set -e; for python in 3.6 3.8 3.9; do hack/with-old-ansible.sh $$python go test -tags ansible -count 1 ./modules/internal/python -skip PublicCollection; done
	hack/with-ansible.sh go test -count 1 ./modules/internal/builtin -run TestHTTP -ansible
	hack/with-ansible.sh go test -tags ansible -count 1 ./modules/internal/kubernetes -run TestPythonModulesRunInAPod

.PHONY: compare
compare: build ## Compare an operator's objects with real Ansible's; COMPARE=-help lists the options (needs micromamba)
	go build -o bin/ ./hack/compare
	hack/with-ansible.sh bin/compare $(COMPARE)

.PHONY: docs
docs: ## Rewrite the docs' lists of plugins and limits from their declarations
	go run ./hack/reference

CASES ?= test/conformance/testdata/templating/*.jsonl test/conformance/testdata/engine/*/
.PHONY: record
record: ## Record real Ansible's answers for CASES; cluster cases use KUBECONFIG (needs micromamba)
	hack/with-ansible.sh python hack/record/record.py $(CASES)
	ANSIBLE_CORE=2.20 hack/with-ansible.sh python hack/record/record.py $(CASES)
	hack/with-ansible.sh python hack/record/values.py internal/value/codec/testdata

FUZZTIME ?= 1m
.PHONY: fuzz
fuzz: ## Run each fuzz target for FUZZTIME; findings go to testdata/fuzz, which test replays
	@set -e; grep -ro --include '*_test.go' '^func Fuzz[A-Za-z]*' cmd modules runtime | while IFS=': ' read -r file _ target; do \
		echo "$$target in $$(dirname $$file)"; \
		go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x; \
	done

.PHONY: image-test
image-test: ## Build every image with buildah, offline, and reconcile samples with them (needs root, buildah and micromamba); PREBUILT=FILE skips the static build
	PREBUILT=$(abspath $(PREBUILT)) go test -tags image -count 1 -timeout 30m -v -run TestImages ./test/olm
