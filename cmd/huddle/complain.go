package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// secret matches what follows the public part of a token, or the user of a URL.
var secret = regexp.MustCompile(`(huddle1\.[\w-]+\.[\w-]+\.)[\w-]+|(\w://[^\s:/@]*:)\S+(@)`)

func complain(err error) { fmt.Fprintln(os.Stderr, "huddle:", harmless(err.Error())) }

// harmless cuts secrets out of a message and spells out its escape sequences, since it may quote the command line or a file.
func harmless(message string) string {
	var text strings.Builder
	for _, r := range secret.ReplaceAllString(message, "$1$2...$3") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}
