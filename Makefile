GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
MOTO_VERSION := 5.1.22
MOTO := .tools/moto-$(MOTO_VERSION)/bin/moto_server
KUBE_APISERVER_VERSION := 1.34.3
ETCD_VERSION := 3.4.16
# setup-envtest has bundles of only some releases, each with its own etcd.
SETUP_ENVTEST_VERSION := v0.24.1
ENVTEST_BUNDLE_VERSION := 1.34.1
ENVTEST_DIR := $(abspath .tools/envtest)
ENVTEST := $(ENVTEST_DIR)/installed-$(KUBE_APISERVER_VERSION)-$(ETCD_VERSION)-$(ENVTEST_BUNDLE_VERSION)
APIDIFF_VERSION := v0.0.0-20261211212107-2c960c75c82f
APIDIFF := .tools/apidiff-$(APIDIFF_VERSION)/apidiff
ACTIONLINT_VERSION := v1.7.12
ACTIONLINT := .tools/actionlint-$(ACTIONLINT_VERSION)/actionlint
GOVULNCHECK_VERSION := v1.11.0
GOVULNCHECK := .tools/govulncheck-$(GOVULNCHECK_VERSION)/govulncheck
GREMLINS_VERSION := v0.6.0
GREMLINS := .tools/gremlins-$(GREMLINS_VERSION)/gremlins

# The last release, whose API every later one keeps.
RELEASED := 2075701959d66a7387caa93d03b1612be33e8e9c
IMPORTABLE := . adapters/mcm adapters/capi

# The module that imports a real MCM driver. It is outside go.work, to run at that driver's versions.
DRIVERS := internal/drivers

# The module that imports the real Cluster API providers, likewise.
IMPORTERS := internal/importers

# Every module in go.work, as directory patterns.
MODULES = $(shell go list -m -f '{{.Dir}}/...')

.PHONY: test test-race test-drivers test-importers bench-drivers test-floor test-recordings test-long envtest quick soak bench mutants mutate fuzz test-moto test-openstack test-real lint check vulncheck apidiff dist

# The tests of the command and the controllers mostly wait, so more run at once than there are cores.
TOGETHER := -p 4 -parallel 6

## test: the quick tests of every package in the workspace; needs only Go
test quick:
	go test -short -timeout 30m $(TOGETHER) work

## test-race: the same under the race detector, and the controllers on a real API server
test-race: $(ENVTEST)
	ENVTEST=1 go test -race -short -timeout 30m $(TOGETHER) work

## test-long: what -short leaves out, without the race detector, which slows it tenfold
test-long:
	go test -timeout 30m ./providers/... ./internal/...

## test-floor: the quick tests of each importable module, at the oldest versions that its go.mod allows
test-floor:
	for dir in $(IMPORTABLE); do (cd $$dir && GOWORK=off go test -short -timeout 30m $(TOGETHER) ./...) || exit 1; done

## test-drivers: Gardener's Azure driver and models of the other two, alone and wrapped; see docs/mcm-drivers.md
test-drivers: $(ENVTEST)
	cd $(DRIVERS) && GOWORK=off ENVTEST=1 go test -timeout 30m ./...

## test-importers: CAPA and CAPG, with their own delete and with ours; it prints the table of docs/cluster-api.md
test-importers: $(ENVTEST)
	cd $(IMPORTERS) && GOWORK=off go test -timeout 30m -parallel 6

## test-recordings: the providers and the simulators against recorded traffic in RECORDINGS; see docs/recordings.md
# The replay runs as a program, so that its count is the last line.
test-recordings: export GOWORK := off
test-recordings:
	$(if $(RECORDINGS),,$(error make test-recordings needs RECORDINGS=<folder>; see docs/recordings.md))
	@go test -c -o .tools/recordings.test ./internal/recordings
	@RECORDINGS=$$(cd "$$RECORDINGS" && pwd) && export RECORDINGS && go test -count 1 ./internal/recordings/simulators && .tools/recordings.test

## envtest: kube-apiserver and etcd, for the tests of the two Kubernetes examples
envtest: $(ENVTEST)

## soak: WORLDS generated worlds on each cloud, from the seed SEED on
WORLDS ?= 1000
SEED ?= 1
soak:
	WORLDS=$(WORLDS) SEED=$(SEED) go test -count 1 -timeout 0 -v -run '^TestWorlds$$' ./providers/aws ./providers/azure ./providers/gcp ./providers/openstack

## bench: simulated time and calls, beside the floor and the baseline; ROWS picks some, as in Azure/sweep/2s; FULL=1 has more seeds and the largest fleets
bench:
	@go test -c -o .tools/bench.test ./internal/bench
	@.tools/bench.test -test.timeout 0 -test.run '^TestTable$$/$(ROWS)' -table $(if $(call given,FULL),-full)

## bench-drivers: those drivers alone and wrapped, side by side; ROWS picks some, as in Azure_200; TRACE=1 prints the calls
bench-drivers:
	@cd $(DRIVERS) && GOWORK=off go test -c -o $(abspath .tools/drivers.test) .
	@.tools/drivers.test -test.timeout 30m -test.run '^TestTable$$/$(ROWS)' -table $(if $(call given,TRACE),-trace)

## mutants: plants bugs one at a time, and checks that the tests catch each
mutants:
	@go run ./internal/mutants

## mutate: changes each operator of the pure packages in turn, and counts the changes that their own tests notice
MUTATE ?= $(addprefix ./cleanup/internal/,planner ownership orphans)
mutate: $(GREMLINS)
	@GOWORK=off go run ./internal/mutants $(GREMLINS) $(MUTATE)

## fuzz: each fuzz target whose name matches FUZZ, for FUZZTIME
FUZZ ?= .
# A count, as Go 1.26 can fail a target when a duration ends: https://github.com/golang/go/pull/79199
FUZZTIME ?= 200000x
fuzz:
	@scripts/fuzz.sh '$(value FUZZ)' '$(FUZZTIME)'

## test-real: the conformance suite on a real CLOUD, which costs money; see docs/real-cloud.md
# Only the command line counts, as the environment may hold these names for another purpose.
given = $(if $(filter command line,$(origin $1)),$($1))
test-real:
	$(if $(call given,CLOUD),,$(error make test-real costs money, and needs CLOUD=aws, azure or gcp; see docs/real-cloud.md))
	go test -c -o .tools/realcloud.test ./internal/realcloud
	exec .tools/realcloud.test -test.v -test.timeout 0 -test.run '^TestLive$$/$(call given,RUN)' $(if $(call given,FULL),,-test.short) \
		-live '$(CLOUD)' -account '$(call given,ACCOUNT)' -region '$(call given,REGION)' -zone '$(call given,ZONE)' \
		-size '$(call given,SIZE)' -remove '$(call given,REMOVE)'

## test-moto: the AWS provider against moto, on 127.0.0.1
test-moto: $(MOTO)
	MOTO_SERVER=$(abspath $(MOTO)) AWS_EC2_METADATA_DISABLED=true go test -tags moto -count 1 -run '^TestMoto' ./providers/aws

## test-openstack: the OpenStack provider and simulator against the real services; needs root on Debian 12; TESTFLAGS go to go test
test-openstack:
	GOWORK=off scripts/openstack/test.sh $(call given,TESTFLAGS)

## vulncheck: known vulnerabilities in the code that is called; it asks vuln.go.dev
vulncheck: $(GOVULNCHECK)
	$(GOVULNCHECK) $(addsuffix /...,$(abspath $(IMPORTABLE)))

## lint: golangci-lint on all code, tests too, and actionlint on the workflow
lint: $(GOLANGCI_LINT) $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml
	$(GOLANGCI_LINT) run $(MODULES)
	for dir in $(DRIVERS) $(IMPORTERS); do (cd $$dir && GOWORK=off $(abspath $(GOLANGCI_LINT)) run ./...) || exit 1; done

## check: the type check
check:
	go build work
	go vet -tags moto work
	@# The workspace hides a go.mod that would not build for an importer.
	@for dir in $$(go list -m -f '{{.Dir}}'); do (cd $$dir && GOWORK=off go mod tidy -diff) || exit 1; done
	for dir in $(DRIVERS) $(IMPORTERS); do (cd $$dir && GOWORK=off go vet ./... && GOWORK=off go mod tidy -diff) || exit 1; done

## apidiff: the API changes since the commit BASE in each importable module; fails on an incompatible one
BASE ?= $(RELEASED)
apidiff: $(APIDIFF)
	@scripts/apidiff.sh $(abspath $(APIDIFF)) '$(BASE)' $(IMPORTABLE)

## dist: the command for each of PLATFORMS, in dist/, with checksums. Go takes the version from git.
# It is built in the workspace, as the floor's SDKs lack later security fixes.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST_BUILD ?= CGO_ENABLED=0 go build -trimpath
dist:
	rm -rf dist
	for platform in $(PLATFORMS); do \
		export GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		$(DIST_BUILD) -buildvcs=true -ldflags '-s -w' -o dist/machinegraph-$$GOOS-$$GOARCH$$(go env GOEXE) ./cmd/machinegraph || exit 1; \
	done
	go version -m dist | awk '$$1 == "mod" { print $$3 }' | sort -u | tee dist/VERSION
	@grep -q "^v" dist/VERSION || { echo "Go found no version: build in a clone, not in a linked worktree or an archive" >&2; exit 1; }
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) machinegraph-* VERSION > SHA256SUMS

$(APIDIFF):
	GOWORK=off GOBIN=$(abspath $(@D)) go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

$(ACTIONLINT):
	GOWORK=off GOBIN=$(abspath $(@D)) go install github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

$(GOVULNCHECK):
	GOWORK=off GOBIN=$(abspath $(@D)) go install golang.org/x/vuln/cmd/govulncheck@$(GOVULNCHECK_VERSION)

$(GREMLINS):
	GOWORK=off GOBIN=$(abspath $(@D)) go install github.com/go-gremlins/gremlins/cmd/gremlins@$(GREMLINS_VERSION)

$(GOLANGCI_LINT):
	GOWORK=off GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(MOTO):
	@command -v micromamba >/dev/null || { echo "make test-moto needs micromamba on PATH, to install moto from conda-forge" >&2; exit 1; }
	micromamba create -y -p $(abspath .tools/moto-$(MOTO_VERSION)) -c conda-forge moto=$(MOTO_VERSION) flask flask-cors

$(ENVTEST):
	rm -rf $(ENVTEST_DIR)
ifneq ($(shell command -v micromamba),)
	micromamba create -q -y -p $(ENVTEST_DIR) -c conda-forge kubernetes-server=$(KUBE_APISERVER_VERSION) etcd=$(ETCD_VERSION)
else
	GOWORK=off GOBIN=$(ENVTEST_DIR) go install sigs.k8s.io/controller-runtime/tools/setup-envtest@$(SETUP_ENVTEST_VERSION)
	bundle=$$($(ENVTEST_DIR)/setup-envtest use $(ENVTEST_BUNDLE_VERSION) --bin-dir $(ENVTEST_DIR) -p path) && \
		chmod u+w "$$bundle" && ln -s "$$bundle" $(ENVTEST_DIR)/bin
endif
	test -x $(ENVTEST_DIR)/bin/kube-apiserver && test -x $(ENVTEST_DIR)/bin/etcd
	touch $@
