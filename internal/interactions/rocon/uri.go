// Package rocon reads rocon URIs, which say what a client is and what an
// interaction runs on: rocon:[//concert]/hardware/name/framework/os[#package/app].
// Any word is accepted in a field, so that ROS 2's distributions can be named.
package rocon

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const wildcard = "*"

var (
	fieldNames = [...]string{"hardware", "name", "framework", "os"}
	words      = regexp.MustCompile(`^(\*|[\w.+-]+)(\|(\*|[\w.+-]+))*$`)
	name       = regexp.MustCompile(`^[^|*\s]*\*?$`)
)

// URI is the four fields that decide compatibility. The zero value is compatible with all.
type URI struct {
	Hardware, Framework, OS Words
	// Name matches by prefix if it ends in *. Empty, it matches any.
	Name string
}

// Words is a field's alternatives. Empty, it matches any.
type Words []string

// Parse reads a URI. Fields left out at the end match anything, and an empty one moves the later ones left.
func Parse(text string) (URI, error) {
	path, isRocon := strings.CutPrefix(text, "rocon:")
	if !isRocon {
		return URI{}, fmt.Errorf("want a URI like rocon:/hardware/name/framework/os, got %.100q", text)
	}
	path, _, _ = strings.Cut(path, "#")
	if concert, has := strings.CutPrefix(path, "//"); has {
		_, path, _ = strings.Cut(concert, "/")
	}
	fields := []string{wildcard, wildcard, wildcard, wildcard}
	for i, field := range strings.FieldsFunc(path, func(r rune) bool { return r == '/' }) {
		switch {
		case i == len(fields):
			return URI{}, fmt.Errorf("%.100q has more than the four fields hardware/name/framework/os", text)
		case i == 1 && !name.MatchString(field):
			return URI{}, fmt.Errorf("the name in %.100q must be one word, which may end in *", text)
		case i != 1 && !words.MatchString(field):
			return URI{}, fmt.Errorf("the %s in %.100q must be * or words joined by |, without spaces", fieldNames[i], text)
		}
		fields[i] = field
	}
	return URI{Hardware: split(fields[0]), Name: strings.TrimPrefix(fields[1], wildcard), Framework: split(fields[2]), OS: split(fields[3])}, nil
}

func split(field string) Words {
	if alternatives := strings.Split(field, "|"); !slices.Contains(alternatives, wildcard) {
		return alternatives
	}
	return nil
}

// Shares reports whether the two have a word in common.
func (w Words) Shares(other Words) bool {
	return slices.ContainsFunc(w, func(word string) bool { return slices.Contains(other, word) })
}

func (w Words) matches(other Words) bool { return len(w) == 0 || len(other) == 0 || w.Shares(other) }

// Compatible reports whether every field matches. It is symmetric.
func (u URI) Compatible(other URI) bool {
	return u.Hardware.matches(other.Hardware) && u.Framework.matches(other.Framework) && u.OS.matches(other.OS) &&
		(covers(u.Name, other.Name) || covers(other.Name, u.Name))
}

func covers(pattern, name string) bool {
	prefix, open := strings.CutSuffix(pattern, wildcard)
	return pattern == "" || pattern == name || open && strings.HasPrefix(name, prefix)
}
