// A conformance client in Go. docs/conformance.md describes the protocol.
package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoregistry"

	toolwirev1 "toolwire/gen/toolwire/v1"
)

type request struct {
	Op, Type, From, To, Input, Text   string
	Name, Description, ParametersJSON string
	ProviderID, DataJSON              string
	DeferLoading                      *bool
}

func read(r request, message proto.Message) error {
	if r.From == "protojson" {
		return protojson.Unmarshal([]byte(r.Input), message)
	}
	data, err := base64.StdEncoding.DecodeString(r.Input)
	if err != nil {
		return err
	}
	return proto.Unmarshal(data, message)
}

func write(r request, message proto.Message) (string, error) {
	if r.To == "protojson" {
		text, err := protojson.Marshal(message)
		return string(text), err
	}
	data, err := proto.Marshal(message)
	return base64.StdEncoding.EncodeToString(data), err
}

func answer(r request) (any, error) {
	switch r.Op {
	case "convert":
		messageType, err := protoregistry.GlobalTypes.FindMessageByURL("toolwire.v1." + r.Type)
		if err != nil {
			return nil, err
		}
		message := messageType.New().Interface()
		if err := read(r, message); err != nil {
			return nil, err
		}
		return write(r, message)
	case "declare":
		return write(r, declare(r.Name, r.Description, r.ParametersJSON, r.DeferLoading))
	case "pack":
		data, err := pack(r.ProviderID, r.DataJSON)
		if err != nil {
			return nil, err
		}
		return write(r, data)
	case "unpack":
		var data toolwirev1.ProviderData
		if err := read(r, &data); err != nil {
			return nil, err
		}
		return unpack(&data, r.ProviderID)
	case "defer_all":
		var config toolwirev1.ModelConfig
		if err := read(r, &config); err != nil {
			return nil, err
		}
		deferAll(&config)
		return write(r, &config)
	case "reply", "loaded_tools":
		var conversation toolwirev1.Conversation
		if err := read(r, &conversation); err != nil {
			return nil, err
		}
		if r.Op == "loaded_tools" {
			return loadedTools(&conversation), nil
		}
		reply(&conversation, r.Text)
		return write(r, &conversation)
	}
	return nil, fmt.Errorf("unknown op %q", r.Op)
}

func main() {
	requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		if err := requests.Decode(&r); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		output, err := answer(r)
		response := map[string]any{"output": output}
		if err != nil {
			response = map[string]any{"error": err.Error()}
		}
		if err := answers.Encode(response); err != nil {
			log.Fatal(err)
		}
	}
}
