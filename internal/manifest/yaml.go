package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	templateHint     = "this looks like a template, and only those of a chart are rendered: render it first, or quote the value"
	noBreakSpace     = "\u00a0"
	noBreakSpaceHint = "this line has no-break spaces, as text copied from a web page does; use plain ones"
)

// syntaxError is a parser's error, in words that quote nothing from the input.
type syntaxError struct {
	line    int
	message string
}

// yamlTree parses one document. An empty one has no tree.
func yamlTree(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var root, rest yaml.Node
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// The library stops at the end of the first value, and would leave what follows unread.
	err = decoder.Decode(&rest)
	if err == nil {
		return nil, errors.New("a second document starts without a `---` line of its own")
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return root.Content[0], nil
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, inner := range node.Content {
		shiftLines(inner, by)
	}
}

// explainYAML places and rewords one of the library's errors. All but the one about anchors are fixed phrases.
func explainYAML(s section, err error) *syntaxError {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		var number string
		number, message, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	line, source := failingLine(s.text, err, line)
	indent := source[:len(source)-len(bytes.TrimLeft(source, " \t"))]
	switch {
	case strings.Contains(message, "unknown anchor"):
		message = "an alias names no anchor earlier in this document; quote a value that starts with *"
	case strings.Contains(message, "exceeded max depth"):
		message = "nested deeper than the limit of " + strconv.Itoa(MaxDepth) + " levels"
	case bytes.HasPrefix(source, []byte("<<<<<<<")):
		message = "an unresolved merge conflict starts here"
	case bytes.Contains(source, []byte("{{")):
		message += "; " + templateHint
	case bytes.Contains(indent, []byte("\t")):
		message = "this line is indented with a tab; use spaces"
	case bytes.HasPrefix(source, []byte("```")):
		message = "this line is a Markdown code fence; remove it"
	case bytes.HasPrefix(bytes.TrimSpace(s.text), []byte("//")):
		line, message = 1, "comments start with # in YAML, and JSON has none"
	case bytes.Contains(source, []byte(noBreakSpace)):
		message = noBreakSpaceHint
	case bytes.Contains(s.text, []byte(":"+noBreakSpace)):
		line, message = lineAt(s.text, bytes.Index(s.text, []byte(":"+noBreakSpace))), noBreakSpaceHint
	case strings.Contains(message, "expected key"), strings.Contains(message, "'-' indicator"),
		strings.Contains(message, "<document start>"):
		message += "; check this line's indentation and quotes"
	case strings.Contains(message, "mapping values are not allowed"):
		message += `; check the indentation here and the line above, or quote a value that holds ": "`
	}
	return &syntaxError{s.line + line - 1, message}
}

// failingLine bisects the text for the shortest run of lines that gives the same error. The library names the start
// of the enclosing block, which may be far above. A long document keeps that line, as each probe parses it again.
func failingLine(text []byte, err error, reported int) (int, []byte) {
	const longest = 128 << 10
	if len(text) > longest {
		return max(reported, 1), nil
	}
	lines := slices.Collect(bytes.Lines(text))
	i := sort.Search(len(lines)-1, func(i int) bool {
		_, partial := yamlTree(bytes.Join(lines[:i+1], nil))
		return partial != nil && partial.Error() == err.Error()
	})
	return i + 1, lines[i]
}
