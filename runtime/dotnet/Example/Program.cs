using System;
using Modstep;

// Takes a pack with `realm`, and the address of its host.
using var loader = new Loader();
using var pack = loader.Load(args[0]);
using var session = Session.Join(pack, "{\"name\": \"C#\"}", args[1]);

// A game would poll in each frame, without waiting.
SessionEvent found;
while ((found = session.Poll(TimeSpan.FromMilliseconds(16))) != SessionEvent.Ended)
{
    if (found == SessionEvent.Admitted)
    {
        session.Send(new Command(0, "realm.set_tax").With("rate", Fx.One / 4));
    }
}

var people = Fx.Zero;
foreach (var slice in session.World.Numbers("realm.pop", "size"))
{
    foreach (var size in slice.Values)
    {
        people += size;
    }
}
Console.WriteLine($"{people.ToInt()} people after {session.World.Step} steps");
Console.WriteLine($"fingerprint {session.Fingerprint():x16}");
