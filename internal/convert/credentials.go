package convert

import (
	"regexp"
	"slices"
	"strings"
)

const (
	credentialWord = `(?:passw(?:or)?d|passphrase|secret|token|(?:access|api|account|secret).?key)`
	// credentialValue captures what follows a name, without its quote and its HTTP scheme. It may be empty.
	credentialValue = `["']?(?:(?:bearer|basic|token)(?: |%20))?([^\s"',;&{}\[]*)`
)

var (
	// credentialName is for a name's words. Each may have another before it, as in PGPASSWORD.
	credentialName = regexp.MustCompile(`(` + credentialWord + `|pwd|credential|authorization|auth ?params|` +
		`connection ?string|private ?key)(s|id)?\b|\bpass$|key ?(pem)?$`)
	// aboutCredential matches the words of a setting that says where one is, or what it must be like.
	aboutCredential = regexp.MustCompile(`^(max|min) |(file|path|dir|name|namespace|class|length)$`)
	// loginName names a user, whom a colon and a password may follow.
	loginName = regexp.MustCompile(`(user|user ?name|auth)$`)
	login     = regexp.MustCompile(`(?i)^[a-z][^\s:]*:[^\s/]`)

	// credentialText finds one inside a value: in a URL, after its flag or its user, or as a PEM block.
	credentialText = regexp.MustCompile(`(?i)[^\s/:@"]:[^\s/@]+@[^\s/]|(^|\s)--?[\w.-]*` + credentialWord + ` [^\s-]|` +
		`(^|\s)(-u|--user)[ =]["']?[a-z][^\s:]*:[^\s"'/]|PRIVATE KEY-----`)
	// credentialSetting finds one after its name: in a query, a header, JSON, YAML or TOML.
	credentialSetting = regexp.MustCompile(`(?i)(?:` + credentialWord + `|authorization)(?:=| = |: |["'] ?: *)` + credentialValue)

	wordStart         = regexp.MustCompile(`([a-z])([A-Z])`)
	notInWord         = regexp.MustCompile(`[^a-z]+`)
	variableReference = regexp.MustCompile(`\$\([^)]*\)`)
	// placeholder is a shell's variable, or a value of a config template.
	placeholder = regexp.MustCompile(`"?\$\{?\w+\}?"?|\{\{\{?[^{}]*\}\}\}?`)
)

// words turns maxPasswordLength and MAX_PASSWORD_LENGTH into "max password length".
func words(name string) string {
	return strings.TrimSpace(notInWord.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2")), " "))
}

func namesCredential(key string) bool {
	return credentialName.MatchString(words(key)) && !aboutCredential.MatchString(words(key))
}

// isBlank reports whether a value is empty, or only a switch.
func isBlank(value string) bool { return slices.Contains([]string{"", "true", "false", "null"}, value) }

// holdsCredential reports whether a variable, or a part of a config file under a key, may hold a password or a key.
func holdsCredential(key string, value any) bool {
	switch value := value.(type) {
	case nil, bool:
		return false
	case map[string]any:
		for inner, v := range value {
			if holdsCredential(key+"."+inner, v) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(value, func(v any) bool { return holdsCredential(key, v) })
	case string:
		isLogin := loginName.MatchString(words(key)) && login.MatchString(value)
		return !isBlank(value) && (namesCredential(key) || isLogin || showsCredential(value))
	}
	return namesCredential(key)
}

// showsCredential goes by a text's shape alone.
func showsCredential(text string) bool {
	// An image with a tag and a digest has the shape of a URL with a password. A backslash may escape a quote.
	text = strings.NewReplacer("@sha256:", " ", `\"`, `"`).Replace(text)
	return credentialText.MatchString(text) || slices.ContainsFunc(credentialSetting.FindAllStringSubmatch(text, -1),
		func(match []string) bool { return !isBlank(match[1]) })
}

// spellsOutCredential is showsCredential for a command or a template, which may refer to one instead.
func spellsOutCredential(text string) bool {
	return showsCredential(placeholder.ReplaceAllString(withoutReferences(text), ""))
}

// withoutReferences returns a value as Kubernetes would expand it if every variable were empty.
func withoutReferences(value string) string {
	parts := strings.Split(value, "$$")
	for i, part := range parts {
		parts[i] = variableReference.ReplaceAllString(part, "")
	}
	return strings.Join(parts, "$")
}
