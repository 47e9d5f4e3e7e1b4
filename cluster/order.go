package cluster

import (
	"cmp"
	"strings"
)

// CompareNames orders names as people count: n2 comes before n10.
func CompareNames(a, b string) int {
	for restA, restB := a, b; restA != "" && restB != ""; {
		numberA, numberB := leadingDigits(restA), leadingDigits(restB)
		if numberA == "" || numberB == "" {
			if order := cmp.Compare(restA[0], restB[0]); order != 0 {
				return order
			}
			restA, restB = restA[1:], restB[1:]
		} else {
			valueA, valueB := strings.TrimLeft(numberA, "0"), strings.TrimLeft(numberB, "0")
			if order := cmp.Or(cmp.Compare(len(valueA), len(valueB)), cmp.Compare(valueA, valueB), cmp.Compare(len(numberA), len(numberB))); order != 0 {
				return order
			}
			restA, restB = restA[len(numberA):], restB[len(numberB):]
		}
	}
	return cmp.Compare(len(a), len(b))
}

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && text[end] >= '0' && text[end] <= '9' {
		end++
	}
	return text[:end]
}
