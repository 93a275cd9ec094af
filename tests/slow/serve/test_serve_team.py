"""A team's setup: PostgreSQL, and nginx in front for TLS and sign-in."""

import http.client
import json
import shutil
import socket
import ssl
import subprocess
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from store.database import Server, free_port

NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path body;
  proxy_temp_path proxy;
  fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi;
  scgi_temp_path scgi;
  server {
    listen 127.0.0.1:PORT ssl;
    ssl_certificate proxy.crt;
    ssl_certificate_key proxy.key;
    client_max_body_size 32m;
    location / {
      proxy_pass http://UPSTREAM;
      proxy_set_header Host $http_host;
      # The cookie stands for a sign-in proxy's session. nginx drops the header if it is empty.
      proxy_set_header X-Forwarded-Email $cookie_reviewer;
    }
  }
}
"""


@pytest.fixture
def database(monkeypatch):
    server = Server()
    database = server.create()
    monkeypatch.setenv("HOOKLINE_STORE", database.url())
    yield database
    server.remove()


@pytest.fixture
def proxy(database, serve, project):
    server, port = serve("--config", "hookline.yaml", "--user-header", "X-Forwarded-Email"), free_port()
    link = urlsplit(server.link)
    settings = project.write("nginx/nginx.conf", NGINX.replace("PORT", str(port)).replace("UPSTREAM", link.netloc))
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "proxy.key"]
    names = ["-subj", "/CN=proxy", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", "req", "-x509", *key, *names, "-out", "proxy.crt"], cwd=settings.parent, check=True)
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([nginx, "-p", settings.parent, "-c", settings, "-e", "stderr"]) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.05)
        process.link, process.port = f"https://127.0.0.1:{port}/#{link.fragment}", port
        process.agent_token, process.certificate = server.agent_token, settings.with_name("proxy.crt")
        yield process
        process.terminate()


def check(proxy, command):
    """An agent's call, through the proxy."""
    trust = ssl.create_default_context(cafile=proxy.certificate)
    connection = http.client.HTTPSConnection("127.0.0.1", proxy.port, context=trust, timeout=60)
    event = {"hook_event_name": "PreToolUse", "session_id": "abc123", "tool_name": "Bash"}
    body = json.dumps({**event, "tool_input": {"command": command}})
    connection.request("POST", "/v1/events", body, {"Authorization": f"Bearer {proxy.agent_token}"})
    return json.load(connection.getresponse())


def test_a_signed_in_reviewer_answers_through_the_proxy(browsers, proxy, database):
    assert check(proxy, "git push --force")["action"] == "ask"
    # A client's own header must not pass for the proxy's.
    headers = {"X-Forwarded-Email": "other@example.com"}
    with browsers("chromium").new_context(ignore_https_errors=True, extra_http_headers=headers) as context:
        page = context.new_page()
        page.goto(proxy.link)
        page.get_by_role("button", name="Approve").click()
        expect(page.get_by_text("from the sign-in proxy")).to_be_visible()

        context.add_cookies([{"name": "reviewer", "value": "ops@example.com", "url": page.url}])
        page.reload()
        expect(page.get_by_label("Your name")).to_have_value("ops@example.com")
        expect(page.get_by_label("Your name")).not_to_be_editable()
        page.get_by_role("button", name="Edit").click()
        page.get_by_label("Arguments to run with").fill('{"command": "git push -n"}')
        page.get_by_role("button", name="Approve as edited").click()
        expect(page.get_by_text("Approved by ops@example.com")).to_be_visible()
        assert check(proxy, "git push --force")["args"] == {"command": "git push -n"}

        page.get_by_role("link", name="Trail").click()
        page.get_by_label("Show").select_option("resolution")
        for name, text in [("session_prefix", "abc"), ("text", "PUSH -n"), ("hook", "push")]:
            page.locator(f"#filters [name={name}]").fill(text)
        page.get_by_label("From").fill("2020-01-01T00:00")
        expect(page.locator("#records > li")).to_have_count(1)
        expect(page.locator("#records > li")).to_contain_text("by ops@example.com (verified)")
        page.get_by_role("link", name="Hooks").click()
        expect(page.locator("[data-hook=push]")).to_contain_text("1 approved")

        with database.server.stopped():
            expect(page.get_by_text("This page is out of date")).to_be_visible()
        expect(page.get_by_text("This page is out of date")).to_have_count(0)
