package launch

import (
	"cmp"
	"slices"
	"strings"
)

// syntax is enough of a launcher's grammar to tell its options from the program's.
type syntax struct {
	// arity says how many values an option takes, by its name with dashes for underscores and none before it.
	arity        map[string]int
	unknownArity int
	aliases      map[string]string
	// getopt is set where one dash starts a run of letters, and a long name may be cut short.
	getopt bool
}

// attached is the arity of a letter whose value, if it has one, is in the same word.
const attached = -1

// arities reads lists of names, by the number of values that they take.
func arities(lists map[int]string) map[string]int {
	arity := map[string]int{}
	for values, names := range lists {
		for name := range strings.FieldsSeq(names) {
			arity[name] = values
		}
	}
	return arity
}

// option is one of a launcher's options.
type option struct {
	name, value string
	// words are what the user wrote.
	words []string
}

// scan splits a launcher's arguments into its options and the program that it starts.
func (s syntax) scan(words []string) (options []option, program []string) {
	for len(words) > 0 && words[0] != "--" && len(words[0]) > 1 && words[0][0] == '-' {
		if letter := words[0][1:2]; s.getopt && letter != "-" && len(words[0]) > 2 && s.arityOf(letter) == 0 {
			words = slices.Concat([]string{"-" + letter, "-" + words[0][2:]}, words[1:])
		}
		next := s.next(words)
		options, words = append(options, next), words[len(next.words):]
	}
	return options, words
}

func (s syntax) next(words []string) option {
	name, value, hasValue := strings.Cut(strings.TrimLeft(words[0], "-"), "=")
	if s.getopt && words[0][1] != '-' {
		name, value, hasValue = words[0][1:2], words[0][2:], len(words[0]) > 2
	} else {
		name = s.complete(strings.ReplaceAll(name, "_", "-"))
	}
	length := 1
	if _, known := s.arity[name]; !hasValue && (known || len(words) > 1 && !strings.HasPrefix(words[1], "-")) {
		length = min(1+max(s.arityOf(name), 0), len(words))
	}
	if length == 3 && strings.Contains(words[1], "=") { // MPICH takes a variable as NAME VALUE, or as NAME=VALUE.
		length--
	}
	if name = cmp.Or(s.aliases[name], name); length == 3 {
		name += " " + words[1]
	}
	if length > 1 {
		value = words[length-1]
	}
	return option{name, value, words[:length]}
}

func (s syntax) arityOf(name string) int {
	if values, known := s.arity[name]; known {
		return values
	}
	return s.unknownArity
}

// complete returns the one long name that starts so, or else the name as it is.
func (s syntax) complete(start string) string {
	var matches []string
	for name := range s.arity {
		if s.getopt && strings.HasPrefix(name, start) {
			matches = append(matches, name)
		}
	}
	if len(matches) == 1 {
		return matches[0]
	}
	return start
}
