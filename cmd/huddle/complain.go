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

// complain prints an error. Since it may quote the command line or a file, secrets are cut out and escape sequences shown.
func complain(err error) {
	var text strings.Builder
	for _, r := range secret.ReplaceAllString(err.Error(), "$1$2...$3") {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			text.WriteRune(r)
		}
	}
	fmt.Fprintln(os.Stderr, "huddle:", text.String())
}
