# Generates and builds the Go, TypeScript and PHP clients. `make interop` at the root runs this, then the tests.
PROTOS := $(wildcard ../../proto/toolwire/v1/*.proto)
PROTOC = protoc -I ../../proto $(PROTOS)

.PHONY: all toolchains go typescript php clean

all: go typescript php

toolchains:
	@./check-toolchains

go: toolchains
	rm -rf go/gen
	go -C go build -o build/ google.golang.org/protobuf/cmd/protoc-gen-go
	@$(PROTOC) --plugin=go/build/protoc-gen-go --go_out=go --go_opt=module=toolwire
	go -C go vet .
	! gofmt -l go/*.go | grep .
	go -C go build -o build/client .

typescript: toolchains typescript/node_modules/.package-lock.json
	rm -rf typescript/gen && mkdir typescript/gen
	@$(PROTOC) --plugin=typescript/node_modules/.bin/protoc-gen-es --es_out=typescript/gen --es_opt=target=ts,import_extension=js
	typescript/node_modules/.bin/tsc --project typescript

typescript/node_modules/.package-lock.json: typescript/package-lock.json | toolchains
	cd typescript && npm ci --no-audit --no-fund --ignore-scripts

php: toolchains
	rm -rf php/gen && mkdir php/gen
	@$(PROTOC) --php_out=php/gen

clean:
	rm -rf */gen */build typescript/node_modules
