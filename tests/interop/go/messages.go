package main

import (
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	toolwirev1 "toolwire/gen/toolwire/v1"
)

// declare leaves defer_loading unset if deferLoading is nil.
func declare(name, description, schema string, deferLoading *bool) *toolwirev1.FunctionDeclaration {
	return &toolwirev1.FunctionDeclaration{
		Name:           name,
		Description:    description,
		ParametersJson: proto.String(schema),
		DeferLoading:   deferLoading,
	}
}

func pack(providerID, dataJSON string) (*toolwirev1.ProviderData, error) {
	payload, err := anypb.New(&toolwirev1.JsonPayload{DataJson: dataJSON})
	if err != nil {
		return nil, err
	}
	return &toolwirev1.ProviderData{ProviderId: providerID, Payload: payload}, nil
}

func unpack(data *toolwirev1.ProviderData, providerID string) (string, error) {
	if data.GetProviderId() != providerID {
		return "", fmt.Errorf("the data belongs to %q", data.GetProviderId())
	}
	var payload toolwirev1.JsonPayload
	err := data.GetPayload().UnmarshalTo(&payload)
	return payload.GetDataJson(), err
}

// deferAll edits in place: a copy made field by field would lose what a newer writer added.
func deferAll(config *toolwirev1.ModelConfig) {
	for _, declaration := range config.GetFunctionDeclarations() {
		declaration.DeferLoading = proto.Bool(true)
	}
}

func reply(conversation *toolwirev1.Conversation, text string) {
	conversation.Messages = append(conversation.Messages, &toolwirev1.Message{
		Role:  toolwirev1.Role_ROLE_USER,
		Parts: []*toolwirev1.MessagePart{{Content: &toolwirev1.MessagePart_Text{Text: text}}},
	})
}

// loadedTools returns the namespace and name of each tool that a search found, in the order first seen.
func loadedTools(conversation *toolwirev1.Conversation) [][2]string {
	tools, seen := [][2]string{}, map[[2]string]bool{}
	for _, message := range conversation.GetMessages() {
		for _, part := range message.GetParts() {
			if part.GetSearch().GetKind() != toolwirev1.SearchKind_SEARCH_KIND_RESULT {
				continue
			}
			for _, tool := range part.GetSearch().GetTools() {
				if key := [2]string{tool.GetNamespace(), tool.GetName()}; !seen[key] {
					seen[key] = true
					tools = append(tools, key)
				}
			}
		}
	}
	return tools
}
