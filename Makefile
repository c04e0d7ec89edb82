# Go and make are enough for all targets but test-real, test-browser and test-oldest. Tools are installed under bin/.
export CGO_ENABLED := 0

CONTROLLER_GEN := bin/tools/controller-gen
CONTROLLER_GEN_VERSION := v0.23.0
GOLANGCI_LINT := bin/tools/golangci-lint
GOLANGCI_LINT_VERSION := 2.12.2
# The tests install charts against a hub with both, since each waits for workloads in its own way.
HELM3_VERSION := 3.19
HELM4_VERSION := 4.2
OLDEST_KUBERNETES := 1.30.3
CONDA_INSTALL := micromamba create --yes --quiet --override-channels --channel conda-forge

# `make lint` runs vet. Leaving it out here saves analysing every dependency a second time.
GO_TEST := go test -vet=off

# CORPUS names a folder of real applications' manifests. With it, the tests that read them run too.
# MILVUS_SAMPLES does the same for the Milvus operator's samples.
TAGS := $(strip $(if $(CORPUS),corpus) $(if $(MILVUS_SAMPLES),milvussamples))
export CORPUS := $(if $(CORPUS),$(abspath $(CORPUS)))
export MILVUS_SAMPLES := $(if $(MILVUS_SAMPLES),$(abspath $(MILVUS_SAMPLES)))

# Outside a Git checkout this is empty, and the binary says what Go recorded.
VERSION := $(if $(wildcard .git),$(shell git describe --tags --always --dirty))
STAMP := -X slipway.dev/slipway/internal/version.release=$(VERSION)
IMAGE := slipway:$(subst +,-,$(or $(VERSION),dev))
ARCH := $(shell go env GOHOSTARCH)
PLATFORMS := $(shell go env GOHOSTOS)/$(ARCH)
PREFIX ?= /usr/local

.PHONY: build slipway sandbox install install-slipway image dist demo lint generate check-generated clean
.PHONY: check test test-unit test-sandbox test-rules test-browser test-real test-oldest simulate
.PHONY: bench bench-scale bench-large bench-soak bench-failover

build: slipway sandbox ## bin/slipway and the sandbox

sandbox: ## bin/slipway-sandbox, and the Kubernetes binaries that it runs
	go build -C sandbox -o ../bin/slipway-sandbox ./cmd/slipway-sandbox
	bin/slipway-sandbox fetch

slipway:
	go build -ldflags '$(STAMP)' -o bin/slipway ./cmd/slipway

install-slipway: slipway
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/slipway "$(DESTDIR)$(PREFIX)/bin/slipway"

# The sandbox looks for slipway and for Kubernetes beside its own file.
install: LIB = $(DESTDIR)$(PREFIX)/lib/slipway
install: install-slipway build ## slipway and the sandbox, under PREFIX
	install -d "$(LIB)"
	install bin/slipway-sandbox "$(LIB)/slipway-sandbox"
	rm -rf "$(LIB)/kube"
	if [ -d bin/kube ]; then cp -R bin/kube "$(LIB)/kube"; fi
	ln -sf ../../bin/slipway "$(LIB)/slipway"
	ln -sf ../lib/slipway/slipway-sandbox "$(DESTDIR)$(PREFIX)/bin/slipway-sandbox"

image: ## dist/slipway-image-ARCH.tar, without Docker
	GOOS=linux GOARCH=$(ARCH) go build -ldflags '-s -w $(STAMP)' -o bin/linux-$(ARCH)/slipway ./cmd/slipway
	mkdir -p dist
	go run ./hack/image -binary bin/linux-$(ARCH)/slipway -tag '$(IMAGE)' -version '$(VERSION)' -o dist/slipway-image-$(ARCH).tar

dist: ## archives for PLATFORMS, and the chart
	hack/dist.sh '$(or $(VERSION),dev)' '-s -w $(STAMP)' $(PLATFORMS)

demo: build ## release a good and a broken version in a sandbox
	hack/demo.sh

check: SEEDS ?= 300
check: test-unit ## the fast loop: unit tests, reconciler tests and a few hundred seeds

test: test-unit test-sandbox ## all tests that need neither root nor a browser

# Reconciler tests use the sandbox's API server. The simulator runs apart, as only it takes -seeds.
test-unit: sandbox
	$(GO_TEST) -tags '$(TAGS)' $$(go list ./api/... ./cmd/... ./hack/... ./internal/... | grep -v '/internal/sim$$')
	$(GO_TEST) -tags '$(TAGS)' ./internal/sim $(if $(SEEDS),-seeds $(SEEDS))

# One sandbox's tests at a time: they run side by side within a package.
test-sandbox: build bin/tools/helm3 bin/tools/helm4
	cd sandbox && $(GO_TEST) -count=1 ./...
	$(GO_TEST) -tags '$(TAGS)' -count=1 -p 1 -parallel 6 -timeout 20m $$(go list ./test/... | grep -v '/test/oldest$$')

test-oldest: OLDEST = SLIPWAY_KUBE_BIN="$(CURDIR)/bin/kube-$(OLDEST_KUBERNETES)/bin"
test-oldest: build bin/kube-$(OLDEST_KUBERNETES)/bin/kube-apiserver ## install and roll out on the oldest Kubernetes
	$(OLDEST) $(GO_TEST) -count=1 ./internal/install
	$(OLDEST) $(GO_TEST) -count=1 ./test/oldest -kubernetes $(OLDEST_KUBERNETES)

test-rules: ## take out each of the planner's rules, and see the simulator catch it
	$(GO_TEST) -tags mutation -run TestEachRuleIsNeeded -timeout 30m ./internal/sim

simulate: SEEDS ?= 1000000
simulate: ## a million seeds, or SEEDS, starting at 1 or at FROM
	$(GO_TEST) ./internal/sim -run TestSeeds -timeout 0 -seeds $(SEEDS) $(if $(FROM),-from $(FROM))

test-browser: build ## the dashboard in Chromium, from the PATH or CHROME; SCREENSHOTS names a folder for pictures
	$(GO_TEST) -tags browser -count=1 -run '$(RUN)' -timeout 20m ./test/browser -screenshots '$(abspath $(SCREENSHOTS))'

test-real: build image ## tests on real containers; Linux, as root
	hack/real-tools.sh "$(CURDIR)/bin/real"
	$(GO_TEST) -tags real -count=1 -run '$(RUN)' ./test/shipping
	$(GO_TEST) -tags real -count=1 -run '$(RUN)' -v -parallel 8 -timeout 20m ./test/real

# The linter's cache holds files' full paths, so one that two checkouts share reports findings in the wrong one.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: $(GOLANGCI_LINT) ## go vet and golangci-lint
	go vet ./...
	go vet -C sandbox ./...
	$(GOLANGCI_LINT) run ./...
	cd sandbox && ../$(GOLANGCI_LINT) run ./...

generate: $(CONTROLLER_GEN) ## refresh generated code, CRDs, the chart and docs
	$(CONTROLLER_GEN) object crd:generateEmbeddedObjectMeta=true,allowDangerousTypes=true paths=./api/... output:crd:dir=internal/install/crds
	go run ./hack/crds internal/install/crds
	go run ./hack/chart charts/slipway/generated
	go run ./hack/reference api/v1alpha1 docs/reference

check-generated:
	@before=$$(git status --porcelain; git diff); $(MAKE) generate && go mod tidy && go mod tidy -C sandbox && \
	test "$$before" = "$$(git status --porcelain; git diff)" || { git status --short; echo "run make generate and go mod tidy"; exit 1; }

BENCH = go test -run '^$$' -benchtime 1x -timeout 0 -bench

bench: build ## delivery, a change and an update, each against the same done directly in the members
	$(BENCH) '$(or $(RUN),Delivery|Change|Update)' ./test/bench

bench-scale: build ## 2,000 Releases, 200 members, one Release in 1,000, and a planning pass
	$(BENCH) '$(or $(RUN),Many|Wide)' ./test/bench
	go test -run '^$$' -bench Pass -benchtime 300x ./internal/sim

bench-large: build ## one Release at the limits, and the costliest refusals
	$(BENCH) Refusal ./test/bench
	$(BENCH) '$(or $(RUN),Large)' ./test/bench

bench-soak: build ## twenty minutes of rollouts
	$(BENCH) Soak ./test/bench

bench-failover: build ## how soon after failover.after a failed member's replicas are ordered elsewhere
	go test -run '^$$' -bench Failover -benchtime 10x -timeout 20m ./test/faults

clean:
	rm -rf bin dist

$(CONTROLLER_GEN):
	GOBIN=$(CURDIR)/bin/tools go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

bin/kube-%/bin/kube-apiserver:
	$(CONDA_INSTALL) --prefix "$(CURDIR)/bin/kube-$*" kubernetes-server=$*

# Prebuilt programs save minutes of compiling.
bin/tools/helm%:
	mkdir -p bin/tools
ifneq ($(shell command -v micromamba),)
	$(CONDA_INSTALL) --prefix "$(CURDIR)/bin/helm$*" kubernetes-helm=$(HELM$*_VERSION)
else
	GOBIN=$(CURDIR)/bin/helm$*/bin go install helm.sh/helm/v$*/cmd/helm@v$(HELM$*_VERSION)
endif
	cp bin/helm$*/bin/helm $@

$(GOLANGCI_LINT):
ifneq ($(shell command -v micromamba),)
	$(CONDA_INSTALL) --prefix "$(CURDIR)/bin/lint" golangci-lint=$(GOLANGCI_LINT_VERSION)
	mkdir -p bin/tools && cp bin/lint/bin/golangci-lint $@
else
	GOBIN=$(CURDIR)/bin/tools go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
endif
