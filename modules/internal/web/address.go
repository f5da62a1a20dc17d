package web

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	pathOfURL = regexp.MustCompile(`^[^/?#]*//[^/?#]*([^?#]*)`)
	// Go escapes a whole path anew, %2F too, if it holds anything that needs escaping.
	escapeOrStray = regexp.MustCompile(`%[[:xdigit:]]{2}|[^\w\-.~!$&'()*+,;=:@/\[\]]`)
)

// parseAddress is as lenient as Python: it takes blanks at the ends, such as a Secret's last newline, and any path.
func parseAddress(given string) (*url.URL, error) {
	address := strings.TrimSpace(given)
	if at := pathOfURL.FindStringSubmatchIndex(address); at != nil {
		address = address[:at[2]] + escapeOrStray.ReplaceAllStringFunc(address[at[2]:at[3]], func(found string) string {
			if len(found) > 1 && found[0] == '%' {
				return found
			}
			return url.PathEscape(found)
		}) + address[at[3]:]
	}
	target, err := url.Parse(address)
	switch {
	case err != nil:
		return nil, &Unanswered{"An unknown error occurred: the URL is not valid: " + errors.Unwrap(err).Error()}
	case target.Scheme == "":
		return nil, fmt.Errorf("unknown url type: '%s': start it with http://, https:// or file://", given)
	case target.Scheme == "file":
	case target.Scheme != "http" && target.Scheme != "https":
		return nil, notOpened("unknown url type: " + target.Scheme)
	case target.Host == "":
		return nil, notOpened("no host given")
	case strings.Contains(target.RawQuery, " "):
		return nil, &Unanswered{"An unknown error occurred: URL can't contain control characters. Its query has a space: use the urlencode filter"}
	}
	return target, nil
}

var looseFileName = regexp.MustCompile(`(?i)\bfilename="?([^";]+)`)

// FileName is the name that the server suggests for the body, or else the last part of urlPath.
func (r *Response) FileName(urlPath string) string {
	disposition := r.Header.Get("Content-Disposition")
	_, parameters, _ := mime.ParseMediaType(disposition)
	if loose := looseFileName.FindStringSubmatch(disposition); loose != nil { // servers forget the quotes
		urlPath = loose[1]
	}
	return BaseName(cmp.Or(parameters["filename"], urlPath))
}

// BaseName returns the last part of a URL's path, as a name that stays in its folder.
func BaseName(urlPath string) string {
	if _, name := path.Split(urlPath); filepath.IsLocal(name) && name != "." {
		return name
	}
	return "index.html"
}
