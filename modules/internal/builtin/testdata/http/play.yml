# Needs the variables base, secure and closed, from TestHTTP.
- name: uri, get_url, unarchive, wait_for and the url lookup against servers on loopback
  hosts: localhost
  gather_facts: false
  vars: {tmp: "{{ scratch.path }}"}
  tasks:
    - tempfile: {state: directory}
      register: scratch
    - uri: "{{ {'url': base ~ '/echo'} | combine(item.args) }}"
      loop:
        - {args: {}, want: [GET, "", ""]}
        - {args: {method: post, body: {b: [1], a: é}, body_format: json}, want: [POST, application/json, '{"b": [1], "a": "\u00e9"}']}
        - {args: {method: PUT, body: {b: [1, 2], a: x y, c: null}, body_format: form-urlencoded}, want: [PUT, application/x-www-form-urlencoded, b=1&b=2&a=x+y]}
        - {args: {method: POST, body: text, headers: {content-type: text/plain}}, want: [POST, text/plain, text]}
        - {args: {url: "{{ base }}/moved", method: POST, body: text, follow_redirects: all}, want: [GET, "", ""]}
        - {args: {url: "{{ base }}/basic", user: ann, password: open-sesame, method: POST, body: again}, want: [POST, application/x-www-form-urlencoded, again]}
        - {args: {url: "{{ base }}/digest", user: ann, password: open-sesame}, want: [GET, "", ""]}
        - {args: {url: "{{ secure }}/echo", validate_certs: false}, want: [GET, "", ""]}
      register: echoed
    - assert: {that: "[item.json.method, item.json.type, item.json.body] == item.item.want"}
      loop: "{{ echoed.results }}"
      loop_control: {label: "{{ item.item }}"}
    - uri:
        url: "{{ base }}/form"
        method: POST
        body_format: form-multipart
        body: {plain: text, upload: {filename: a.txt, content: inside}}
        return_content: true
      register: form
    - uri: {url: "{{ base }}/zipped", return_content: true, dest: "{{ tmp }}"}
      register: zipped
    - uri: {url: "{{ base }}/moved", method: POST, status_code: [200, 302]}
      register: unmoved
    - uri: {url: "{{ item }}"}
      loop: ["{{ base }}/basic", "http://{{ closed }}/", "{{ secure }}/echo"]
      register: refused
      ignore_errors: true
    - get_url: "{{ {'url': base ~ '/lines.txt', 'dest': tmp ~ '/lines.txt'} | combine(item) }}"
      loop:
        - {dest: "{{ tmp }}", mode: "0600"}
        - {}
        - {force: true}
        - {checksum: "sha256:{{ base }}/sums"}
        - {dest: "{{ tmp }}/wrong", checksum: "sha1:00"}
        - {url: "{{ base }}/absent"}
      register: got
      ignore_errors: true
    - unarchive: {src: "{{ base }}/tree.tar.gz", dest: "{{ tmp }}", remote_src: true}
    - wait_for: {port: "{{ base | urlsplit('port') }}"}
      register: listening
    - wait_for: {port: "{{ closed.split(':')[1] }}", state: "{{ item }}", timeout: 1}
      loop: [stopped, started]
      register: silent
      ignore_errors: true
    - assert:
        that:
          - first.status == 200 and first.msg == 'OK (' ~ first.content_length ~ ' bytes)' and first is not changed
          - first.content_type == 'application/vnd.echo+json' and first.x_twice == 'a, b' and 'content' not in first
          - "first.cookies == {'session': 's1'} and first.cookies_string == 'session=s1' and not first.redirected"
          - first.json.agent == 'ansible-httpget'
          - echoed.results[4].redirected and echoed.results[4].url == base ~ '/echo'
          - form.content == 'text a.txt inside'
          - zipped is changed and zipped.content == 'café' and zipped.path == tmp ~ '/zipped' and zipped.size == 4
          - unmoved.status == 302 and unmoved.location == base ~ '/echo' and not unmoved.redirected
          - "refused.results[0].msg == 'Status code was 401 and not [200]: HTTP Error 401: Unauthorized'"
          - "refused.results[1].msg == 'Status code was -1 and not [200]: Request failed: <urlopen error [Errno 111] Connection refused>'"
          - refused.results[2].status == -1 and 'CERTIFICATE_VERIFY_FAILED' in refused.results[2].msg
          - got.results | map(attribute='changed') | list | first and got.results[1:4] | select('changed') | list == []
          - got.results[0].dest == tmp ~ '/lines.txt' and got.results[0].mode == '0600' and got.results[0].checksum_dest is none
          - got.results[:3] | map(attribute='status_code') | list == [200, 304, 200]
          - got.results[2].checksum_src == got.results[2].checksum_dest and got.results[3].msg == 'file already exists'
          - got.results[4].msg is match('The checksum for .* did not match 00') and (tmp ~ '/wrong') is not exists
          - got.results[5].msg == 'Request failed' and got.results[5].status_code == 404
          - lookup('file', tmp ~ '/tree/a.txt') == 'first'
          - listening.state == 'started' and silent.results[0] is succeeded
          - silent.results[1].msg == 'Timeout when waiting for ' ~ closed
          - query('url', base ~ '/lines.txt') == ['one', 'two'] and lookup('url', base ~ '/lines.txt', split_lines=false) | length == 9
          - lookup('url', base ~ '/absent', errors='ignore') is none
      vars: {first: "{{ echoed.results[0] }}"}
    - file: {path: "{{ tmp }}", state: absent}

- name: Odd and failing paths
  hosts: localhost
  gather_facts: false
  vars: {tmp: "{{ scratch.path }}"}
  tasks:
    - {tempfile: {state: directory}, register: scratch}
    - {uri: {url: "{{ base }}/echo/a%2Fb|c\n"}, register: untidy}
    - {uri: {url: "{{ base }}/gone", method: DELETE, follow_redirects: all, headers: {Referer: me}}, register: kept}
    - uri:
        url: "{{ base }}/header/?{{ [['Set-Cookie', 'a=\"q r\"; Path=/'], ['Set-Cookie', 'old=1; Max-Age=0'], ['Set-Cookie', 'j={\"k\":1}']] | urlencode }}"
        use_gssapi: false
      register: baked
    - {uri: {url: "{{ base }}/header/a%20b/", dest: "{{ tmp }}"}, register: unescaped}
    - {get_url: {url: "{{ base }}/header/c%20d", dest: "{{ tmp }}"}, register: escaped}
    - {get_url: {url: "{{ base }}/header/?Content-Disposition=attachment%3B+filename=e+f.txt", dest: "{{ tmp }}"}, register: unquoted}
    - {get_url: {url: "file://{{ escaped.dest | replace('%', '%25') }}", dest: "{{ tmp }}/copy"}, register: local}
    - assert:
        that:
          - untidy.json.uri is match('/echo/a%2Fb(\\||%7C)c$')
          - kept.json.method == 'DELETE' and kept.json.referer == 'me'
          - baked.cookies_string == 'a="q r"; j={"k":1}'
          - unescaped.path == tmp ~ '/a b' and escaped.dest == tmp ~ '/c%20d' and unquoted.dest == tmp ~ '/e f.txt'
          - local.msg == 'OK (0 bytes)' and local.status_code is none
    - uri: "{{ {'url': base ~ '/echo'} | combine(item.args) }}"
      loop:
        - {args: {url: "{{ base }}/drop"}, says: "Connection failure: Remote end closed connection without response"}
        - {args: {url: "{{ base }}/loop"}, says: "HTTP Error 302: The HTTP server returned a redirect error that would lead to an infinite loop"}
        - {args: {url: "{{ base }}/echo?a=b c"}, says: "URL can't contain control characters"}
        - {args: {url: "{{ base | replace('http', 'https') }}"}, says: WRONG_VERSION_NUMBER}
        - {args: {url: "http:///x"}, says: "<urlopen error no host given>"}
        - {args: {url: nowhere}, says: "unknown url type: 'nowhere'"}
        - {args: {ca_path: "{{ tmp }}/none"}, says: "Status code was -1 and not [200]: Connection failure: [Errno 2] No such file"}
        - {args: {headers: {X-Token: "one\n"}}, says: Invalid header value}
        - {args: {method: G T}, says: needs to be a single word in uppercase}
        - {args: {src: "{{ tmp }}/none", remote_src: true}, says: Unable to open source file}
        - {args: {body: {a: 1}, body_format: form-multipart}, says: failed to parse body as form-multipart}
        - {args: {timeout: 1.5}, says: we were unable to convert to int}
      register: requests
      ignore_errors: true
    - get_url: "{{ {'url': base ~ '/lines.txt', 'dest': tmp ~ '/new'} | combine(item.args) }}"
      loop:
        - {args: {dest: "{{ tmp }}/none/new"}, says: "Destination {{ tmp }}/none does not exist"}
        - {args: {tmp_dest: "{{ tmp }}/none"}, says: none directory does not exist.}
        - {args: {tmp_dest: "{{ tmp }}/copy"}, says: is a file but should be a directory.}
        - {args: {checksum: "sha256:{{ base }}/absent"}, says: Request failed}
        - {args: {checksum: "sha3_256:00"}, says: did not match 00; it was fff39ac3}
        - {args: {checksum: "bogus:00", dest: "{{ tmp }}/other"}, says: Could not hash file}
      register: downloads
      ignore_errors: true
    - assert: {that: item is failed and item.item.says in item.msg, quiet: true}
      loop: "{{ requests.results + downloads.results }}"
      loop_control: {label: "{{ item.item.says }}"}
    - {debug: {msg: "{{ lookup('url', base ~ '/absent') }}"}, register: looked, ignore_errors: true}
    - assert: {that: "('Received HTTP error for ' ~ base ~ '/absent : HTTP Error 404') in looked.msg"}
    - file: {path: "{{ tmp }}", state: absent}
