//go:build !milvussamples

package milvus

import "testing"

func samples(*testing.T) map[string]func(namespace) { return map[string]func(namespace){} }
