using System;
using Modstep.Native;

namespace Modstep
{
    /// <summary>What kind of thing went wrong. A later release may add kinds.</summary>
    public enum ErrorKind
    {
        /// <summary>None of the other kinds fits. From a step, it means that this computer cannot go on with the game.</summary>
        Other = modstep_status.MODSTEP_OTHER,

        /// <summary>A bug in modstep. Dispose of the objects that the call used.</summary>
        Panic = modstep_status.MODSTEP_PANIC,

        /// <summary>An argument, or a file that people write by hand, has a mistake in it.</summary>
        InvalidInput = modstep_status.MODSTEP_INVALID_INPUT,

        /// <summary>A file, a mod, a table or something else that was named is not there.</summary>
        NotFound = modstep_status.MODSTEP_NOT_FOUND,

        /// <summary>The operating system could not read or write a file.</summary>
        IO = modstep_status.MODSTEP_IO,

        /// <summary>A file that a program wrote is cut short or has been changed.</summary>
        Damaged = modstep_status.MODSTEP_DAMAGED,

        /// <summary>Something is larger than a limit allows.</summary>
        TooLarge = modstep_status.MODSTEP_TOO_LARGE,

        /// <summary>A file, a mod or a peer needs a newer release.</summary>
        NewerFormat = modstep_status.MODSTEP_NEWER_FORMAT,

        /// <summary>This build of the library cannot do that.</summary>
        Unsupported = modstep_status.MODSTEP_UNSUPPORTED,

        /// <summary>A save or a host has other mods than the pack.</summary>
        ModSetMismatch = modstep_status.MODSTEP_MOD_SET_MISMATCH,

        /// <summary>The mods' dependencies, conflicts and load order cannot all be satisfied.</summary>
        Unresolvable = modstep_status.MODSTEP_UNRESOLVABLE,

        /// <summary>A mod's code or description breaks the rules, or does not fit the other mods' tables.</summary>
        RefusedCode = modstep_status.MODSTEP_REFUSED_CODE,

        /// <summary>A source mod could not be compiled.</summary>
        BuildFailed = modstep_status.MODSTEP_BUILD_FAILED,

        /// <summary>A mod's code has failed.</summary>
        ModFault = modstep_status.MODSTEP_MOD_FAULT,

        /// <summary>The call would lose data, so it did nothing.</summary>
        WouldLoseData = modstep_status.MODSTEP_WOULD_LOSE_DATA,

        /// <summary>A peer could not be reached, or the connection broke.</summary>
        Network = modstep_status.MODSTEP_NETWORK,

        /// <summary>The host refused or removed this peer.</summary>
        RefusedByHost = modstep_status.MODSTEP_REFUSED_BY_HOST,

        /// <summary>This peer's world kept differing from the others'.</summary>
        Desync = modstep_status.MODSTEP_DESYNC,

        /// <summary>The caller lacks the permission or the role for this.</summary>
        NotAllowed = modstep_status.MODSTEP_NOT_ALLOWED,

        /// <summary>The same call may work later.</summary>
        Busy = modstep_status.MODSTEP_BUSY,

        /// <summary>A mod is signed by another key than the lockfile pins, or by none.</summary>
        UntrustedKey = modstep_status.MODSTEP_UNTRUSTED_KEY,
    }

    /// <summary>An error from modstep. Its message gives each problem with its place and its fix.</summary>
    public sealed class ModstepException : Exception
    {
        internal ModstepException(ErrorKind kind, string message, string problemsJson) : base(message)
        {
            Kind = kind;
            ProblemsJson = problemsJson;
        }

        /// <summary>What kind of thing went wrong.</summary>
        public ErrorKind Kind { get; }

        /// <summary>The problems as a JSON list of {"kind", "message", "file", "line", "column", "fix"}.</summary>
        public string ProblemsJson { get; }
    }
}
