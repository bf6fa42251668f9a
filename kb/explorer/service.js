// The service behind the page.
"use strict";

/** An exported page carries its graph and has no service. */
const carriedGraph = JSON.parse(byId("graph")?.textContent ?? "null");

/** What `/v1/status` says, once it has been asked. */
const service = { writes: undefined };

/** `body` is a file, or anything to send as JSON. An error has the fields of the service's. */
async function call(route, query = {}, body = undefined) {
  const token = sessionStorage.getItem("token");
  const isFile = body instanceof Blob;
  const response = await fetch(`v1/${route}?${new URLSearchParams(query)}`, {
    method: body ? "POST" : "GET",
    headers: {
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
      ...(token && { Authorization: `Bearer ${token}` }),
    },
    body: isFile ? body : JSON.stringify(body),
  }).catch(() => Promise.reject(new Error("The service can't be reached. Is kb serve still running?")));
  if (response.ok) return response;
  // A proxy's refusal is no JSON.
  const refusal = await response.json().catch(() => ({ error: `The request failed with status ${response.status}.` }));
  throw Object.assign(new Error(refusal.error), refusal, { status: response.status });
}

const get = async (route, query) => (await call(route, query)).json();
const post = async (route, body, query) => (await call(route, query, body)).json();

/** For `catch`: what the store lacks is `instead`, and no failure. */
const ifMissing = (instead) => (error) => (error.status === 404 ? instead : Promise.reject(error));
