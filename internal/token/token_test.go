package token

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add(Token{Servers: []string{"10.0.0.1:7701", "[::1]:7701"}, Secret: "SECRET"}.Encode() + "\r\n")
	f.Add("huddle1...")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(parsed.Encode()); err != nil || !reflect.DeepEqual(again, parsed) || len(parsed.Servers) == 0 {
			t.Errorf("%+v came back as %+v, %v", parsed, again, err)
		}
	})
}

func TestACutTokenIsRefusedWithoutBeingRepeated(t *testing.T) {
	whole := Token{Servers: []string{"head:7701"}, Secret: "SECRET"}.Encode()
	for _, text := range []string{"", whole[1:], whole[:20] + whole[22:], strings.TrimSuffix(whole, "SECRET")} {
		if _, err := Parse(text); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
