import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import roslib1 from 'roslib1';
import * as roslib2 from 'roslib2';
import { ask, connect, hear, next, patience, sync, url } from './page.js';

for (const [major, roslib] of [[1, roslib1], [2, roslib2]]) {
  const text = (ros, name, more) => new roslib.Topic({ ros, name, messageType: 'std_msgs/String', ...more });
  const adder = (ros, name) => new roslib.Service({ ros, name, serviceType: 'example_interfaces/AddTwoInts' });

  describe(`roslib ${major}`, () => {
    it('reaches the robot with its first publish', patience, async (t) => {
      const ros = await connect(t, roslib);
      const data = `hello from ${major}`;
      const heard = hear(text(ros, '/heard'), (message) => message.data === data);
      text(ros, '/say').publish({ data });
      assert.deepEqual({ ...(await heard) }, { data });
    });

    for (const compression of ['none', 'png', 'cbor']) {
      it(`reads the compression ${compression}`, patience, async (t) => {
        const ros = await connect(t, roslib);
        const scan = await hear(new roslib.Topic({ ros, name: '/scan', messageType: 'sensor_msgs/LaserScan', compression }));
        assert.equal(scan.header.frame_id, 'läser');
        assert.deepEqual([...scan.ranges], [1.5, 2.5]);
        assert.equal(scan.ranges instanceof Float32Array, compression === 'cbor');
      });
    }

    it('reads cbor-raw without giving a type', patience, async (t) => {
      const raw = await hear(new roslib.Topic({ ros: await connect(t, roslib), name: '/scan', compression: 'cbor-raw' }));
      assert.ok(Buffer.from(raw.bytes).includes('läser'));
      assert.ok(Math.abs(raw.secs - Date.now() / 1000) < 600);
    });

    it('hears why a publish was refused', patience, async (t) => {
      const ros = await connect(t, roslib);
      const refused = next(ros, 'status:mistake');
      ros.callOnConnection({ op: 'publish', id: 'mistake', topic: '/say', msg: { data: 1 } });
      assert.match((await refused).msg, /data/);
    });

    it('calls a service, and hears of a failure', patience, async (t) => {
      const ros = await connect(t, roslib);
      assert.equal((await ask(adder(ros, '/add'), 'callService', { a: 2, b: 3 })).sum, 5);
      await assert.rejects(ask(adder(ros, '/add'), 'callService', { c: 1 }), /\bc\b/);
    });

    it('provides a service', patience, async (t) => {
      const [provider, caller] = [await connect(t, roslib), await connect(t, roslib)];
      await adder(provider, `/times${major}`).advertise((request, response) => {
        response.sum = request.a * request.b;
        // Version 1 takes no return value for success.
        return request.a < 0 ? false : major === 2 || undefined;
      });
      await sync(provider);
      assert.equal((await ask(adder(caller, `/times${major}`), 'callService', { a: 2, b: 3 })).sum, 6);
      await assert.rejects(ask(adder(caller, `/times${major}`), 'callService', { a: -1 }), /failure/);
    });

    it('gets, sets, lists and deletes a parameter', patience, async (t) => {
      const ros = await connect(t, roslib);
      const name = `/hri_bridge:greeting${major}`;
      const parameter = new roslib.Param({ ros, name });
      assert.equal(await ask(parameter, 'get'), 'hello');
      await ask(parameter, 'set', 'hi');
      assert.equal(await ask(parameter, 'get'), 'hi');
      assert.ok((await ask(ros, 'getParams')).includes(name));
      await ask(parameter, 'delete');
      assert.ok(!(await ask(ros, 'getParams')).includes(name));
    });

    it('looks at the graph', patience, async (t) => {
      const ros = await connect(t, roslib);
      assert.ok((await ask(ros, 'getTopics')).topics.includes('/scan'));
      assert.equal(await ask(ros, 'getServiceType', '/add'), 'example_interfaces/srv/AddTwoInts');
      const details = await ask(ros, 'getMessageDetails', 'geometry_msgs/Twist');
      assert.deepEqual(ros.decodeTypeDefs(details).linear, { x: 'double', y: 'double', z: 'double' });
    });

    it('carries on after reconnecting', patience, async (t) => {
      const ros = await connect(t, roslib);
      const [heard, say] = [text(ros, '/heard'), text(ros, '/say')];
      const echo = (data) => {
        const echoed = hear(heard, (message) => message.data === data);
        say.publish({ data });
        return echoed;
      };
      await echo(`online ${major}`);
      ros.close();
      await next(ros, 'close');
      const offline = echo(`offline ${major}`);
      await ros.connect(url);
      assert.equal((await offline).data, `offline ${major}`);
    });
  });
}

// Only version 2 has what follows. It shares the robot's /say, so it runs in turn with the above.
describe('roslib 2 alone', () => {
  const fibonacci = (ros, name) => new roslib2.Action({ ros, name, actionType: 'example_interfaces/Fibonacci' });

  function send(action, order) {
    const goal = {};
    goal.feedback = new Promise((onFeedback) => {
      goal.result = new Promise((resolve, reject) => {
        goal.id = action.sendGoal({ order }, resolve, onFeedback, (cause) => reject(new Error(cause)));
      });
    });
    return goal;
  }

  it('sends a goal, and hears of a rejection', patience, async (t) => {
    const action = fibonacci(await connect(t, roslib2), '/fibonacci');
    assert.deepEqual(await send(action, 3).result, { sequence: [0, 1, 1] });
    await assert.rejects(send(action, -1).result, /Action goal was rejected/);
  });

  for (const method of ['cancelGoal', 'cancelAllGoals']) {
    it(`cancels with ${method}`, patience, async (t) => {
      const ros = await connect(t, roslib2);
      const action = fibonacci(ros, '/fibonacci');
      const goal = send(action, 100);
      assert.deepEqual(await goal.feedback, { sequence: [0, 1] });
      action[method](goal.id);
      new roslib2.Topic({ ros, name: '/say', messageType: 'std_msgs/String' }).publish({ data: 'canceled' });
      await assert.rejects(goal.result, /Action was canceled/);
    });
  }

  it('provides an action', patience, async (t) => {
    const provider = await connect(t, roslib2);
    const [server, client] = [fibonacci(provider, '/page_action'), fibonacci(await connect(t, roslib2), '/page_action')];
    server.advertise(({ order }, id) => {
      if (order === 1) server.setSucceeded(id, { sequence: [1] });
      else if (order === 2) server.setFailed(id);
      else server.sendFeedback(id, { sequence: [order] });
    }, (id) => server.setCanceled(id, { sequence: [] }));
    await sync(provider);
    assert.deepEqual(await send(client, 1).result, { sequence: [1] });
    await assert.rejects(send(client, 2).result, /Action was aborted/);
    const goal = send(client, 9);
    assert.deepEqual(await goal.feedback, { sequence: [9] });
    client.cancelGoal(goal.id);
    await assert.rejects(goal.result, /Action was canceled/);
  });

  it('joins fragments', patience, async (t) => {
    const ros = await connect(t, roslib2);
    const joined = next(ros, '/scan');
    ros.callOnConnection({ op: 'subscribe', topic: '/scan', fragment_size: 20 });
    assert.equal((await joined).msg.header.frame_id, 'läser');
  });
});
