package mask

import "testing"

func TestNew(t *testing.T) {
	for name, tt := range map[string]struct {
		values     []string
		text, want string
	}{
		"none":             {nil, "text", "text"},
		"plain":            {[]string{"s3cret"}, "a s3cret, s3cret", "a (hidden), (hidden)"},
		"short":            {[]string{"", "on", "443"}, "on port 443", "on port 443"},
		"starts the other": {[]string{"s3cret", "s3cret-long"}, "s3cret-long", "(hidden)"},
		"quoted":           {[]string{`s3"c\ret`}, `"s3\"c\\ret"`, `"(hidden)"`},
		"in JSON":          {[]string{"s3<c&ret"}, `"s3\u003cc\u0026ret"`, `"(hidden)"`},
		"in single quotes": {[]string{"it's3cret"}, `'it''s3cret'`, `'(hidden)'`},
		"in a URL":         {[]string{"s3/c@ret"}, "db://u:s3%2Fc%40ret@h", "db://u:(hidden)@h"},
		"in base64":        {[]string{"s3cret"}, "czNjcmV0", "(hidden)"},
		"indented":         {[]string{"first\r\nsecond\n"}, "  first\n  second", "  (hidden)\n  (hidden)"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := New(tt.values).Replace(tt.text); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestWithMarks(t *testing.T) {
	replacer := WithMarks(map[string]string{"first": "(1)", "second": "(2)", "second\nthird": "(3)"})
	if got, want := replacer.Replace("first c2Vjb25k second third"), "(1) (2) (2) (3)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
