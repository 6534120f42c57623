package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/slugring/slugring/node/e2e/internal/testcluster"
)

// Headless Chromium's own name would count as a bot's.
const userAgent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

func findChromium(t *testing.T) string {
	if path := os.Getenv("CHROMIUM"); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testcluster.Missing(t, "Chromium: install it, or name its program in $CHROMIUM")
	return ""
}

// startBrowser starts a Chromium that can reach only this machine.
func startBrowser(t *testing.T) context.Context {
	if testing.Short() {
		t.Skip("drives a browser")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.DisableGPU, chromedp.WindowSize(1200, 900), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	browser, _ := chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	t.Cleanup(func() { _ = chromedp.Cancel(browser) })
	return browser
}

// tab is one user's browser, with storage of its own. A script's exception or a
// breach of the Content-Security-Policy fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T, browser context.Context) *tab {
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("open a tab: %v", err)
	}
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			// The sign-on provider's own form asks for an outside font, which its policy blocks.
			if strings.Contains(message.URL, "/interaction/") {
				continue
			}
			if message.IsException() || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the console says: %s (%s:%d)", message.Text, message.URL, message.Line+1)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-done })
	b := &tab{t, ctx}
	b.speak("en-US")
	command(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	// Nothing moves, so a click lands where it was aimed.
	b.prefer("light")
	return b
}

func run[T any](b *tab, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 3*time.Minute) // axe-core takes half a minute over the API reference on a busy machine
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
	return result
}

func command[P, R any](b *tab, name cdp.Command[P, R], parameters P) R {
	b.t.Helper()
	result, err := chromedp.Call(b.ctx, name, parameters)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	return run(b, script, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func (b *tab) speak(language string) {
	command(b, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: userAgent, AcceptLanguage: language})
}

func (b *tab) prefer(scheme string) {
	command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
}

func (b *tab) open(url string) {
	b.t.Helper()
	run(b, "open "+url, chromedp.Navigate(url))
}

// waitFor waits until an expression, as a string, is want. It outlasts a navigation.
func (b *tab) waitFor(expression, want string) {
	b.t.Helper()
	testcluster.Eventually(b.t, func() error {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && got != want {
			err = fmt.Errorf("%s is %q, want %q", expression, got, want)
		}
		return err
	})
}

func visible(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())", selector)
}

// see waits until the visible elements that match have exactly these texts.
func (b *tab) see(selector string, texts ...string) {
	b.t.Helper()
	b.waitFor(visible(selector)+`.map(e => e.textContent.trim()).join("\n")`, strings.Join(texts, "\n"))
}

func (b *tab) count(selector string, want int) {
	b.t.Helper()
	b.waitFor(visible(selector)+".length", fmt.Sprint(want))
}

func (b *tab) waitVisible(selector string) {
	b.t.Helper()
	b.waitFor(visible(selector)+".length > 0", "true")
}

// aim finds the middle of an element. An answer that arrives before the mouse does may move or
// replace the element. A user would follow it, so the click then goes to where it is now.
const aim = `{
	const find = () => %s[0], aimed = find();
	aimed.scrollIntoView({block: "center"});
	const box = aimed.getClientRects()[0];
	window.aiming?.abort();
	window.aiming = new AbortController();
	const first = {capture: true, once: true, signal: window.aiming.signal};
	let pressed;
	addEventListener("pointerdown", down => { pressed = down.target }, first);
	addEventListener("pointerup", up => {
		const current = find(), now = current?.getClientRects()[0];
		const still = current === aimed && now.x === box.x && now.y === box.y;
		if (!current || still || current.contains(pressed) && current.contains(up.target)) return;
		current.focus();
		current.click();
		addEventListener("click", stray => {
			if (stray.detail === 0) return; // from the keyboard
			stray.preventDefault();
			stray.stopImmediatePropagation();
		}, first);
	}, first);
	window.leaving = aimed.matches("#navigation a");
	({X: box.x + box.width/2, Y: box.y + box.height/2, Leaves: window.leaving});
}`

// click presses the mouse on the first visible match, so what covers it gets the click.
// After a link of the navigation it waits for the next page, since the one that is left may match the next step too.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.waitVisible(selector)
	at := evaluate[struct {
		X, Y   float64
		Leaves bool
	}](b, fmt.Sprintf(aim, visible(selector)))
	run(b, "click "+selector, chromedp.MouseClickXY(at.X, at.Y))
	if at.Leaves {
		b.waitFor(`!window.leaving && document.readyState`, "complete")
	}
}

// fill pastes text over what an input holds.
func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.waitVisible(selector)
	evaluate[chromedp.Void](b, fmt.Sprintf("{ const e = %s[0]; e.focus(); e.select() }", visible(selector)))
	command(b, input.InsertText, input.InsertTextParams{Text: text})
}

func (b *tab) press(keys string) {
	b.t.Helper()
	run(b, "press keys", chromedp.KeyEvent(keys))
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.click("#sign-in")
	b.waitVisible("#sign-in-dialog")
	evaluate[bool](b, `document.querySelector("#token-way").open = true`)
	b.fill("#sign-in-token", token)
	b.press(kb.Enter)
	b.waitVisible("#sign-out")
}

// checkLayout checks a page's width and its accessibility.
func (b *tab) checkLayout(name string) {
	b.t.Helper()
	b.checkWidths(name)
	b.checkWithAxe(name)
}

// checkWidths checks a page at the width of a phone and of a desktop. If $SCREENSHOTS
// names a directory, it leaves pictures there, light and dark.
func (b *tab) checkWidths(name string) {
	b.t.Helper()
	for _, width := range []int64{360, 1200} {
		run(b, "resize", chromedp.EmulateViewport(width, 800))
		if over := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); over > 0 {
			b.t.Errorf("%s is %d px too wide for %d px", name, over, width)
		}
		if directory := os.Getenv("SCREENSHOTS"); directory != "" {
			for _, scheme := range []string{"dark", "light"} {
				b.prefer(scheme)
				file := filepath.Join(directory, fmt.Sprintf("%s-%d-%s.png", name, width, scheme))
				if err := os.WriteFile(file, run(b, "screenshot", chromedp.FullScreenshot(100)), 0o644); err != nil {
					b.t.Fatal(err)
				}
			}
		}
	}
	b.checkNames(name)
}

// checkNames checks that a screen reader has a name for each control and image.
func (b *tab) checkNames(page string) {
	b.t.Helper()
	named := []string{`"button"`, `"link"`, `"textbox"`, `"searchbox"`, `"combobox"`, `"checkbox"`, `"radio"`, `"slider"`, `"image"`, `"dialog"`, `"heading"`}
	for _, node := range command(b, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{}).Nodes {
		if !node.Ignored && node.Role != nil && slices.Contains(named, string(node.Role.Value)) && (node.Name == nil || len(node.Name.Value) <= len(`""`)) {
			b.t.Errorf("%s has a %s with no name", page, node.Role.Value)
		}
	}
}
