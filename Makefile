GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := .tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

# Every module in go.work, as directory patterns.
MODULES = $(shell go list -m -f '{{.Dir}}/...')

.PHONY: test quick lint check

## test: everything, under the race detector
test:
	go test -race -timeout 30m work

## quick: no race detector, and scenarios under fewer simulator settings
quick:
	go test -short work

## lint: golangci-lint on all code, tests too
lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run $(MODULES)

## check: the type check
check:
	go build work
	go vet work

$(GOLANGCI_LINT):
	GOWORK=off GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
