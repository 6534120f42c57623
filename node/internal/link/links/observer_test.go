package links

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/slugring/slugring/node/client"
	"github.com/slugring/slugring/node/internal/auth"
	"github.com/slugring/slugring/node/internal/link"
)

type recorder struct {
	seen  []string
	fault error
}

func (r *recorder) Changed(_ context.Context, l link.Link) error {
	change := l.LastChange()
	r.seen = append(r.seen, fmt.Sprint(l.Slug, " ", change.Revision, " ", change.Action, " ", change.By))
	return r.fault
}

func TestAnObserverHearsOfEachChangeOnce(t *testing.T) {
	r, ctx, heard := newRig(t), t.Context(), &recorder{}
	r.Observe(heard)
	editor := user("editor", client.Editor, "red")
	made := r.add(auth.Caller{}, "sale", "")
	names := []link.Name{made.Name}
	current := func() link.Link {
		l, err := r.Restorable(ctx, admin, made.Name)
		r.must(err)
		return l
	}
	_, err := r.ClaimAll(ctx, editor, []Claim{{made.Name, made.ManageToken}}, "")
	r.must(err)
	for _, bulk := range []Bulk{
		{AddTags: []string{"a"}, DryRun: true}, {AddTags: []string{"a"}}, {AddTags: []string{"a"}},
		{Set: func(o *link.Options) { o.Team = "red" }}, {Delete: true}, {Restore: true},
	} {
		_, err := r.ChangeNamed(ctx, editor, names, bulk)
		r.must(err)
	}
	_, err = r.Revert(ctx, admin, current(), 1, "", AnyVersion)
	r.must(err)
	_, err = r.NewDryRun().Create(ctx, admin, draftOf("dry", ""))
	r.must(err)
	if _, err := r.Create(ctx, admin, draftOf("sale", "")); err == nil {
		t.Fatal("a taken slug was given again")
	}
	r.must(r.Purge(ctx, admin, current(), AnyVersion))

	by := " " + string(editor.Principal)
	want := []string{
		"sale 1 created ", "sale 2 claimed" + by, "sale 3 edited" + by, "sale 4 moved" + by, "sale 5 deleted" + by, "sale 6 restored" + by,
		"sale 7 reverted admin", "sale 8 deleted admin",
	}
	if !slices.Equal(heard.seen, want) {
		t.Errorf("the observer heard\n%q, want\n%q", heard.seen, want)
	}
}

func TestAChangeIsNotAcknowledgedIfItsObserverFails(t *testing.T) {
	r, failing := newRig(t), &recorder{fault: errors.New("the disk is full")}
	made := r.add(admin, "sale", "")
	r.Observe(failing)
	if _, err := r.Create(t.Context(), admin, draftOf("menu", "")); !errors.Is(err, failing.fault) {
		t.Errorf("the create gave %v", err)
	}
	if err := r.Delete(t.Context(), admin, made.Link, AnyVersion); !errors.Is(err, failing.fault) {
		t.Errorf("the delete gave %v", err)
	}
}
