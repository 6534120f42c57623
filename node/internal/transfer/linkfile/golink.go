package linkfile

import (
	"fmt"
	"strings"
	"text/template/parse"
)

const pathPlaceholder = "{path}"

// golinkDestination returns a destination that, with forwardPath, leads where one of golink's did. That is a
// Go template, whose .Path is the rest of the visited path. loss says how the two still differ, if they do.
func golinkDestination(long string) (destination, loss string, err error) {
	if !strings.Contains(long, "{{") {
		// golink appends to the whole text, and forwardPath to the URL's path.
		if strings.HasSuffix(long, "/") && strings.ContainsAny(long, "?#") {
			long += pathPlaceholder
		}
		return long, "", nil
	}
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	bare, filled := expansion{}, expansion{path: pathPlaceholder}
	_, unreadable := tree.Parse(long, "", "", map[string]*parse.Tree{})
	if unreadable == nil && bare.write(tree.Root, false) && filled.write(tree.Root, false) {
		without, with := bare.text.String(), filled.text.String()
		if filled.escapesSlashes {
			loss = "its template wrote the slashes of a forwarded path as %2F, and here they stay slashes"
		}
		switch origin, _, found := strings.Cut(with, pathPlaceholder); {
		case with == without+"/"+pathPlaceholder && !strings.ContainsAny(without, "?#"):
			return without, loss, nil
		case found && strings.ReplaceAll(with, pathPlaceholder, "") == without && endsHost(origin):
			return with, loss, nil
		}
	}
	return "", "", fmt.Errorf("its destination is a template that does more than put the rest of the path into one URL: %.200q; "+
		"write a URL with %s in its place", long, pathPlaceholder)
}

func endsHost(start string) bool {
	_, rest, _ := strings.Cut(start, "://")
	return strings.ContainsAny(rest, "/?#")
}

// expansion is a template's output for one path. It walks the template and runs nothing, since a file may come from anyone.
type expansion struct {
	path           string
	text           strings.Builder
	escapesSlashes bool
}

// write reports false at anything but text, the path, and a test of whether there is one.
func (e *expansion) write(list *parse.ListNode, dotIsPath bool) bool {
	if list == nil {
		return true
	}
	for _, node := range list.Nodes {
		ok := false
		switch node := node.(type) {
		case *parse.TextNode:
			e.text.Write(node.Text)
			ok = true
		case *parse.ActionNode:
			ok = e.action(node.Pipe.String(), dotIsPath)
		case *parse.IfNode:
			ok = e.branch(&node.BranchNode, dotIsPath, dotIsPath)
		case *parse.WithNode:
			ok = e.branch(&node.BranchNode, dotIsPath, true)
		}
		if !ok {
			return false
		}
	}
	return true
}

func namesPath(operand string, dotIsPath bool) bool {
	return operand == "$.Path" || operand == ".Path" && !dotIsPath || operand == "." && dotIsPath
}

func (e *expansion) action(pipeline string, dotIsPath bool) bool {
	for _, escape := range []string{"QueryEscape", "PathEscape", "urlquery"} {
		if operand := strings.TrimSuffix(strings.TrimPrefix(pipeline, escape+" "), " | "+escape); operand != pipeline {
			// In a query, a slash and %2F mean the same.
			pipeline, e.escapesSlashes = operand, e.escapesSlashes || !strings.Contains(e.text.String(), "?")
			break
		}
	}
	e.text.WriteString(e.path)
	return namesPath(pipeline, dotIsPath)
}

func (e *expansion) branch(node *parse.BranchNode, dotIsPath, dotIsPathInside bool) bool {
	if !namesPath(node.Pipe.String(), dotIsPath) {
		return false
	}
	if e.path != "" {
		return e.write(node.List, dotIsPathInside)
	}
	return e.write(node.ElseList, dotIsPath)
}
